package runner

import (
	"errors"
	"fmt"
	"strings"

	"github.com/etasim/etasim/cmd/internal/responses"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
)

// forked is the layout of a run with a trunk for each seed, and arms that go on
// from the end of each trunk.
type forked struct{ *Run }

// prepare builds nothing, as a part takes its memory only while it runs.
func (forked) prepare() error { return nil }

func (forked) columns() []string { return []string{"seed", "arm", "dose"} }

func (forked) where(parts ...*part) string {
	const most = 3
	var names []string
	for _, p := range parts[:min(len(parts), most)] {
		names = append(names, p.name())
	}
	list := strings.Join(names, ", ")
	if len(parts) > most {
		list += fmt.Sprintf(" and %d more", len(parts)-most)
	}
	return "in " + list + ": "
}

// showTest shows the test of a trunk as what it is: the probe before the fork.
func (r forked) showTest(*part) {
	r.Watcher.Progress(experiment.Probing, r.meter.done, r.meter.total)
}

func (r forked) keep(p *part, e *experiment.Evaluation) error {
	if err := p.measure(e); err != nil {
		return r.fail(p, err)
	}
	if err := p.measureResponses(e); err != nil {
		return r.fail(p, err)
	}
	if err := p.keepWeights(e); err != nil {
		return err
	}
	if e.Phase == experiment.Testing {
		return nil // a baseline, which has no row in the log
	}
	return p.logAccuracy(e)
}

// fail ends the run for an error of the disk. Any other ends just this part, and
// for good, as it would happen again.
func (r forked) fail(p *part, cause error) error {
	for _, source := range p.x.Recordings {
		if source.Err() != nil {
			return cause
		}
	}
	p.Failure = cause.Error()
	p.Warnings = nil
	// An earlier probe must not pass for the endpoint.
	p.Probes = nil
	p.Responses = responses.Tables{}
	p.Spreads = nil
	p.Tracked = nil
	p.Courses = nil
	r.Note(p.describeFailure())
	if err := errors.Join(p.finishRecordings(), p.removeWeights()); err != nil {
		return err
	}
	p.end()
	return nil
}

// release keeps the state of a trunk until its last arm has ended, and that of
// the principal arm, from which weights.npz follows.
func (forked) release(p *part) {
	succeeded := p.x != nil && p.Failure == ""
	if succeeded && (p.trunk == nil || p.plan.Principal) {
		p.State = p.x.Save()
	}
	p.x = nil
	p.hasState = false
	if p.trunk != nil && p.trunk.armsLeft.Add(-1) == 0 {
		p.trunk.State = nil
	}
}

func (forked) describe(*rundir.Summary) {}
