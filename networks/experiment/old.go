package experiment

import "github.com/etasim/etasim/networks/data"
import "github.com/etasim/etasim/sim"

func (x *Experiment) old() *labelled {
	if p, ok := x.Task.(*protocol); ok {
		return p.labelled
	}
	return x.Task.(*labelled)
}

// Scored gives way to Status.
func (x *Experiment) Scored() (done, total int64) { return x.Status().Scored, x.Status().ToScore }

// Split gives way to Observer and Report.
func (x *Experiment) Split(phase Phase) data.Split { return x.old().rows(phase) }

// Samples gives way to Observer.
func (x *Experiment) Samples() sim.Schedule {
	return x.Description.Analysis.samples(x.Tester.presenter)
}

// Fresh gives way to Observer.
func (x *Experiment) Fresh() (*Experiment, error) {
	d := *x.Description
	d.Network.Weights, d.Record = "", nil
	return experimentOf(x.old().variant(d, d.Seed, x.old().course))
}

func experimentOf(l *labelled, err error) (*Experiment, error) {
	if err != nil {
		return nil, err
	}
	return l.x, nil
}

// Layers gives way to Evaluation.Layers.
func (x *Experiment) Layers() (names []string) {
	for _, layer := range x.Network.Readout {
		names = append(names, layer.Name)
	}
	return names
}

// ForkStage gives way to Report.
func (x *Experiment) ForkStage() string { return x.Report().Comparison.ForkStage }

// NovelClasses gives way to Report.
func (x *Experiment) NovelClasses() []int { return x.Report().Comparison.NovelClasses }

// Trunk gives way to Parts.
func (x *Experiment) Trunk(seed int64) (*Experiment, error) {
	return experimentOf(x.Task.(*protocol).trunk(seed))
}

// Branch gives way to Parts.
func (x *Experiment) Branch(seed int64, c *Condition) (*Experiment, error) {
	return experimentOf(x.Task.(*protocol).branch(seed, c))
}
