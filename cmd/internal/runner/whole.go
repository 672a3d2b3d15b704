package runner

import (
	"fmt"

	"github.com/etasim/etasim/cmd/internal/responses"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
)

// whole is the layout of a run whose one part is the experiment itself.
type whole struct{ *Run }

// prepare restores the part, which may have grown. So a refusal comes before any file is touched.
func (r whole) prepare() error {
	p := r.principal
	if err := p.build(r.pools[0]); err != nil {
		return fmt.Errorf("cannot resume: %w", err)
	}
	phase := p.x.Phase()
	if phase == experiment.Finished || phase == experiment.Testing {
		return nil
	}
	// The test is still to come, so whatever an earlier one gave is outdated.
	p.Finished = false
	p.Warnings = nil
	p.Responses = responses.Tables{}
	delete(p.Accuracy, experiment.Testing)
	delete(p.Seconds, experiment.Testing)
	for name, recorder := range p.x.Description.Record {
		if recorder.During != "train" {
			delete(p.Rows, name)
		}
	}
	return nil
}

func (whole) columns() []string { return nil }

func (whole) where(...*part) string { return "" }

func (r whole) showTest(p *part) {
	status := p.x.Status()
	if p.x.Phase() == experiment.Finished {
		status.Scored = status.ToScore
	}
	r.Watcher.Progress(experiment.Testing, status.Scored, status.ToScore)
}

func (r whole) keep(p *part, e *experiment.Evaluation) error {
	if err := p.measureResponses(e); err != nil {
		return err
	}
	if e.Phase == experiment.Testing {
		return writeTest(r.Folder, e.Score)
	}
	return p.logAccuracy(e)
}

func (whole) fail(_ *part, cause error) error { return cause }

// release keeps the network, for the analysis and the last checkpoint.
func (whole) release(*part) {}

func (r whole) describe(s *rundir.Summary) {
	validation, validated := r.principal.Accuracy[experiment.Validating]
	if validated {
		s.ValidationAccuracy = &validation
	}
	if r.principal.tested() {
		s.TestAccuracy = new(r.principal.Accuracy[experiment.Testing])
	}
	addSpikes(s, r.experiment.Network)
}

// addSpikes adds the firing of a network's spiking populations, if it has any.
func addSpikes(s *rundir.Summary, n *networks.Network) {
	var spikes, events float64
	s.Populations = map[string]rundir.Population{}
	for name, p := range n.Populations {
		if p.Fired == nil || p.Fired.Count == 0 {
			continue
		}
		rate := networks.Rate(p, p.Fired.Reading)
		s.Populations[name] = rundir.Population{Size: p.Size, Spikes: p.Fired.Sum, RateHz: float64(rate)}
		spikes += p.Fired.Sum
	}
	for _, m := range n.Meters() {
		if m.Name == "synaptic_events" {
			events += m.Sum
		}
	}
	if s.Timed != nil {
		s.SynapticEvents = events
	}
	if s.Training != nil && s.Trials > 0 && len(s.Populations) > 0 {
		s.SpikesPerTrial = new(spikes / float64(s.Trials))
		s.EventsPerTrial = new(events / float64(s.Trials))
	}
}
