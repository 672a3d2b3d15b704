package experiment

import (
	"context"
	"slices"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/recorders"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// Experiment is a checked description with its network, and the task that
// drives that network.
type Experiment struct {
	Task
	Description *Description
	// Network is the one that runs for a time, or is trained.
	Network *networks.Network
	// Recordings need a Sink each before the first step.
	Recordings []*recorders.Recording

	expanded networks.Description
	// isNew is set unless the experiment has begun before, or is part of another.
	isNew    bool
	warnings []string

	// The starting weights: which projections they cover, and the profile of their
	// data. They are left unread if a state will be restored over them.
	loadWeights func() error
	loaded      []string
	inherited   *data.Profile
	restored    bool
}

// New checks a description and builds its networks. Nothing large is allocated
// before [Experiment.Start]. An error is a [sim.Problems].
func New(d *Description) (*Experiment, error) {
	x, err := plan(&Experiment{Description: d, isNew: true})
	if err != nil {
		return nil, err
	}
	for _, name := range d.keptDisruptions {
		x.warnings = append(x.warnings, "keeps the disruption "+name+" of the run that it tests; --set 'disruptions=[]' lifts it")
	}
	var problems sim.Problems
	problems.Include("", d.vetNames())
	problems.Include("", x.vetSettings())
	problems.Include("", x.vet())
	if len(problems) > 0 {
		return nil, d.origin.Locate(problems)
	}
	return x, nil
}

// Resume is New for an experiment that has begun before. It refuses only what
// cannot run. Unless the state is nil, the caller must [Task.Restore] it after
// the start, and the file of starting weights may be gone.
func Resume(d *Description, state *State) (*Experiment, error) {
	x := &Experiment{Description: d, restored: state != nil && d.Protocol == nil}
	if x.restored {
		var err error
		x.inherited, err = unpackProfile(state.Inherited)
		if err != nil {
			return nil, err
		}
	}
	x, err := plan(x)
	if err == nil && x.restored {
		x.Network.Expect(state.Network)
	}
	return x, err
}

// plan gives an experiment the task that its description asks for.
func plan(x *Experiment) (*Experiment, error) {
	d := x.Description
	if err := d.check(nil); err != nil {
		return nil, err
	}
	var err error
	switch {
	case d.Duration != nil:
		x.Task, err = newTimed(x)
	case d.Protocol != nil:
		x.Task, err = newProtocol(x)
	default:
		x.Task, err = newLabelled(x)
	}
	if err != nil {
		return nil, d.origin.Locate(err)
	}
	return x, nil
}

// recordingSite says in which network a recorder looks, and at which trials.
type recordingSite func(*recorders.Recorder) (*networks.Network, recorders.Trials)

// equip adds the recorders to a built experiment, and opens its starting weights.
func (x *Experiment) equip(site recordingSite) error {
	d := x.Description
	var problems sim.Problems
	for _, name := range networks.Names(d.Record) {
		network, trials := site(d.Record[name])
		recording, err := d.Record[name].Build(name, network, trials)
		problems.Include(schema.Key("record", name), err)
		x.Recordings = append(x.Recordings, recording)
	}
	if d.Network.Weights != "" && !x.restored {
		var err error
		x.loaded, x.loadWeights, err = x.Network.OpenWeights(d.Network.Weights)
		problems.Include("network.weights", err)
	}
	return problems.Err()
}

// Expanded returns the description with its [network] written out as tables.
func (x *Experiment) Expanded() *Description {
	d := *x.Description
	d.Description = x.expanded
	d.Disruptions = x.Description.Disruptions
	return &d
}

// Start loads the data, and allocates and initialises the networks. With a
// protocol, it only loads the data. An error is a [sim.Problems].
func (x *Experiment) Start(pool *tensor.Pool) error {
	if err := x.checkMemory(); err != nil {
		return err
	}
	return x.Description.origin.Locate(x.start(pool))
}

// checkMemory refuses an experiment that needs more memory than the machine, or
// the job that this process belongs to, can have.
func (x *Experiment) checkMemory() error {
	limit, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	need := uint64(x.Bytes())
	if err == nil && need > limit {
		return sim.Refuse("", "the experiment needs about %s of memory, and there is %s", humanize.Bytes(need), humanize.Bytes(limit))
	}
	return nil
}

// startNetwork allocates the network, and gives it its starting weights.
func (x *Experiment) startNetwork(pool *tensor.Pool) error {
	x.Network.Start(pool)
	if x.loadWeights == nil {
		return nil
	}
	return under("network.weights", x.loadWeights())
}

// Step runs one batch, or a few ticks, of a started experiment. If that
// completes an evaluation, it returns it.
func (x *Experiment) Step() (*Evaluation, error) {
	evaluation, err := x.Task.Step()
	if err != nil {
		return nil, err
	}
	for _, recording := range x.Recordings {
		if err := recording.Err(); err != nil {
			return nil, err
		}
	}
	return evaluation, nil
}

// Run steps a started experiment to its end, and returns the last evaluation:
// the test, if there are labelled trials.
func (x *Experiment) Run(ctx context.Context) (last *Evaluation, err error) {
	for x.Phase() != Finished {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		last, err = x.Step()
		if err != nil {
			return nil, err
		}
	}
	return last, nil
}

// Report describes the experiment for a summary.
func (x *Experiment) Report() Report {
	r := x.Task.Report()
	r.Warnings = slices.Concat(x.warnings, r.Warnings)
	return r
}

// Progress returns what is done and due, in the [Unit] of the task's report.
func (x *Experiment) Progress() (done, total int64) {
	status := x.Status()
	return status.Done, status.Total
}

// Fork makes a started arm of a protocol continue from the end of its trunk.
func (x *Experiment) Fork(trunk *State) error { return x.Network.Adopt(trunk.Network) }

// under turns an error, if any, into problems with a table or key.
func under(key string, err error) error {
	var problems sim.Problems
	problems.Include(key, err)
	return problems.Err()
}
