package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/etasim/etasim/cmd/internal/metrics"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// part is one experiment of a run: the whole, a trunk, or an arm.
type part struct {
	taskState
	run   *Run
	plan  *experiment.Part
	trunk *part
	// armsLeft counts the arms that still need this trunk's state.
	armsLeft atomic.Int32
	// ended is closed once the part is finished.
	ended chan struct{}

	// These are set while the part runs. The whole keeps x afterwards.
	x          *experiment.Experiment
	hasState   bool // whether x has moved on from how it is built
	recordings map[string]*rundir.Recording
	metrics    *metrics.Part
}

func newPart(r *Run, plan *experiment.Part, saved taskState) *part {
	p := &part{taskState: saved, run: r, plan: plan, ended: make(chan struct{})}
	if p.Seconds == nil {
		p.Seconds = map[experiment.Phase]float64{}
	}
	if p.Accuracy == nil {
		p.Accuracy = map[experiment.Phase]float64{}
	}
	if p.Rows == nil {
		p.Rows = map[string]int64{}
	}
	return p
}

// execute takes the part to its end, or to the first step after the context's.
func (p *part) execute(ctx context.Context, pool *tensor.Pool) error {
	err := p.change(func() error { return p.open(pool) })
	if err == nil && p.run.Driver != nil {
		return p.drive(ctx)
	}
	for err == nil && ctx.Err() == nil && !p.Finished {
		err = p.change(func() error { return p.step(ctx) })
	}
	if err != nil {
		return fmt.Errorf("%s%w", p.run.layout.where(p), err)
	}
	return nil
}

// change keeps checkpoints out of a change, and out for good if it fails.
func (p *part) change(do func() error) error {
	p.run.pause.RLock()
	defer p.run.pause.RUnlock()
	err := catchPanic(do)
	if err != nil {
		p.run.unsavable.Store(true)
	}
	return err
}

func (p *part) open(pool *tensor.Pool) error {
	if p.trunk != nil && p.trunk.Failure != "" {
		p.end() // there is nothing to fork from
		return nil
	}
	if p.x == nil {
		if err := p.build(pool); err != nil {
			return err
		}
	}
	p.recordings = map[string]*rundir.Recording{}
	for _, source := range p.x.Recordings {
		file := strings.TrimSuffix(source.Name+"."+p.plan.ID, ".")
		recording, err := p.run.Folder.Recording(file, source.Columns, p.Rows[source.Name])
		if err != nil {
			return err
		}
		p.recordings[source.Name] = recording
		source.Sink = recording.Write
	}
	if p.run.Metrics != nil {
		p.metrics = p.run.Metrics.Part(p.x, p.condition())
	}
	return nil
}

// build sets x to where the part was saved, or else to where it begins.
func (p *part) build(pool *tensor.Pool) error {
	p.run.freeMemory()
	x, err := p.plan.Open(pool, p.State)
	if err != nil {
		return err
	}
	p.x = x
	switch {
	case p.State != nil:
		err = x.Restore(p.State)
		p.State = nil
		p.hasState = true
	case p.trunk != nil:
		err = x.Fork(p.trunk.State)
		p.Earlier = readings(x)
	}
	return err
}

// step takes one step, and finishes the part if that was its last.
func (p *part) step(ctx context.Context) error {
	phase := p.x.Phase()
	if phase == experiment.Finished {
		return p.finish(ctx)
	}
	began := time.Now()
	before, _ := p.x.Progress()
	evaluation, err := p.x.Step()
	if err != nil {
		return p.run.layout.fail(p, err)
	}
	took := time.Since(began)
	after, _ := p.x.Progress()

	p.hasState = true
	p.Done += after - before
	p.Seconds[phase] += took.Seconds()
	if p.metrics != nil {
		p.metrics.Stepped(phase, took, evaluation)
	}
	p.run.showProgress(p, phase, after-before)
	if evaluation != nil {
		err = p.evaluated(evaluation)
	} else if p.run.log.due(p) {
		err = p.run.log.write(p, math.NaN())
	}
	if err != nil || p.Finished || p.x.Phase() != experiment.Finished {
		return err
	}
	return p.finish(ctx)
}

// evaluated keeps what a validation, a probe or a test has found.
func (p *part) evaluated(e *experiment.Evaluation) error {
	p.Accuracy[e.Phase] = e.Accuracy()
	if e.Phase != experiment.Validating {
		p.checkScore(e)
	}
	return p.run.layout.keep(p, e)
}

// logAccuracy adds a validation or a probe to progress.csv.
func (p *part) logAccuracy(e *experiment.Evaluation) error {
	if e.Phase == experiment.Validating {
		status := p.x.Status()
		line := fmt.Sprintf("%s epoch %.4g: validation accuracy %.2f%%", status.Stage, status.Epochs, 100*e.Accuracy())
		p.run.Note(strings.TrimSpace(line))
	}
	return p.run.log.write(p, e.Accuracy())
}

func (p *part) tested() bool {
	_, ok := p.Accuracy[experiment.Testing]
	return ok
}

func (p *part) finish(ctx context.Context) error {
	err := p.judgeClaims(ctx)
	if errors.Is(asStop(err), ErrStopped) {
		return nil // the run stops, and judges them when it goes on
	}
	if err != nil {
		return p.run.layout.fail(p, err)
	}
	if err := p.finishRecordings(); err != nil {
		return err
	}
	if err := p.writeWeights(); err != nil {
		return err
	}
	p.checkNetwork()
	p.end()
	return nil
}

func (p *part) finishRecordings() error {
	var err error
	for name, recording := range p.recordings {
		p.Rows[name] = recording.Rows()
		err = errors.Join(err, recording.Finish())
	}
	return err
}

// end marks the part as finished, whether or not it has failed.
func (p *part) end() {
	p.Finished = true
	p.recordings = nil
	p.closeMetrics()
	p.run.meter.dropRest(p)
	p.run.layout.release(p)
	close(p.ended)
}

func (p *part) closeMetrics() {
	if p.metrics != nil {
		p.metrics.Close()
		p.metrics = nil
	}
}

func (r *Run) closeMetrics() {
	for _, p := range r.parts {
		p.closeMetrics()
	}
}

// armAndDose returns two empty strings for the whole and for a trunk.
func (p *part) armAndDose() (arm, dose string) {
	if p.plan.Condition == nil {
		return "", ""
	}
	return p.plan.Condition.Arm, string(p.plan.Condition.Dose)
}

// condition returns the arm and its dose as one name.
func (p *part) condition() string {
	arm, dose := p.armAndDose()
	return strings.TrimSpace(arm + " " + dose)
}

// name names a trunk or an arm in a message.
func (p *part) name() string {
	if p.trunk == nil {
		return fmt.Sprintf("the trunk of seed %d", p.plan.Seed)
	}
	return fmt.Sprintf("arm %s of seed %d", p.condition(), p.plan.Seed)
}

func (p *part) describeFailure() string { return p.name() + " failed: " + p.Failure }
