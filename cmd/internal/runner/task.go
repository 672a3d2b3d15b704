package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/metrics"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// task is one experiment of a run: the whole, a trunk, or a condition.
type task struct {
	*Run
	taskState
	id        string // empty for the whole
	seed      int64
	total     int64
	condition *experiment.Condition
	trunk     *task
	armsLeft  atomic.Int32
	ended     chan struct{}

	// While it runs. The whole keeps x to the end.
	x       *experiment.Experiment
	stepped bool // whether x has any state worth saving
	tables  map[string]*rundir.Recording
	metrics *metrics.Task
}

func (t *task) run(ctx context.Context, pool *tensor.Pool) error {
	if t.trunk != nil {
		select {
		case <-t.trunk.ended:
		case <-ctx.Done():
			return nil
		}
	}
	err := t.locked(func() error { return t.open(pool) })
	for err == nil && ctx.Err() == nil && !t.Finished {
		err = t.locked(t.step)
	}
	return err
}

// locked keeps checkpoints out of a change, and out for good if it fails.
func (t *task) locked(change func() error) error {
	t.pause.RLock()
	defer t.pause.RUnlock()
	err := change()
	if err != nil {
		t.meter.Lock()
		t.broken = true
		t.meter.Unlock()
	}
	return err
}

func (t *task) open(pool *tensor.Pool) (err error) {
	if t.x == nil {
		if err := t.build(pool); err != nil {
			return err
		}
	}
	t.tables = map[string]*rundir.Recording{}
	for _, recording := range t.x.Recordings {
		table, err := t.Folder.Recording(strings.TrimSuffix(recording.Name+"."+t.id, "."), recording.Columns, t.Rows[recording.Name])
		if err != nil {
			return err
		}
		t.tables[recording.Name], recording.Sink = table, table.Write
	}
	if t.Metrics != nil {
		arm, dose := t.arm()
		t.metrics = t.Metrics.Task(t.x, strings.TrimSuffix(arm+" "+dose, " "))
	}
	return nil
}

func (t *task) build(pool *tensor.Pool) (err error) {
	if t.trunk == nil {
		t.x, err = t.plan.Trunk(t.seed)
	} else {
		t.x, err = t.plan.Branch(t.seed, t.condition)
	}
	if err == nil {
		err = t.x.Start(pool)
	}
	switch {
	case err != nil:
	case t.State != nil:
		err = t.x.Restore(t.State)
	case t.trunk != nil:
		err = t.x.Fork(t.trunk.State)
		t.Earlier = readings(t.x)
	}
	return err
}

func (t *task) arm() (arm, dose string) {
	if t.condition == nil {
		return "", ""
	}
	return t.condition.Arm, string(t.condition.Dose)
}

func (t *task) step() error {
	phase, began := t.x.Phase(), time.Now()
	if phase == experiment.Finished {
		return t.finish()
	}
	before, _ := t.x.Progress()
	evaluation, err := t.x.Step()
	if err != nil {
		return err
	}
	took := time.Since(began)
	after, _ := t.x.Progress()
	t.stepped, t.State, t.Done = true, nil, t.Done+after-before
	t.Seconds[phase] += took.Seconds()
	if t.metrics != nil {
		t.metrics.Stepped(phase, took, evaluation)
	}
	t.advance(phase, after-before)
	if evaluation != nil {
		return t.evaluated(evaluation)
	}
	if now := t.x.Phase(); now != experiment.Validating && now != experiment.Probing && t.log.due(t) {
		return t.log.write(t, math.NaN())
	}
	return nil
}

func (t *task) evaluated(e *experiment.Evaluation) error {
	t.Accuracy[e.Phase] = e.Accuracy()
	stage, epochs := t.x.Trainer.Stage()
	switch {
	case t.id != "":
		if err := t.probed(e); err != nil || e.Phase == experiment.Testing {
			return err
		}
	case e.Phase == experiment.Testing:
		return writeTest(t.Folder, e.Score)
	default:
		t.Note(strings.TrimSpace(fmt.Sprintf("%s epoch %.4g: validation accuracy %.2f%%", stage, epochs, 100*e.Accuracy())))
	}
	return t.log.write(t, e.Accuracy())
}

// probed keeps the measures of a protocol's baseline or probe.
func (t *task) probed(e *experiment.Evaluation) error {
	at := verdict.Probe{Seed: t.seed, Weights: t.x.Network.WeightsHash()}
	at.Stage, _ = t.x.Trainer.Stage()
	if at.Arm, at.Dose = t.arm(); t.trunk != nil {
		at.Trials = t.Done
	}
	t.Probes = append(t.Probes, verdict.Measure(at, e.Score, t.x.Layers(), t.plan.NovelClasses())...)
	if !t.x.Description.Analysis.Track || t.trunk == nil {
		return nil
	}
	rows, err := analysis.Track(t.x, analysis.Tracked{Seed: t.seed, Arm: strings.TrimSpace(at.Arm + " " + at.Dose), Trials: at.Trials})
	t.Tracked = append(t.Tracked, rows...)
	return err
}

func (t *task) finish() (err error) {
	for name, table := range t.tables {
		t.Rows[name], err = table.Rows(), errors.Join(err, table.Finish())
	}
	if err = errors.Join(err, t.writeWeights()); err != nil {
		return err
	}
	if t.metrics != nil {
		t.metrics.Close()
	}
	if t.Finished, t.tables = true, nil; t.id != "" {
		if t.trunk == nil {
			t.State = t.x.Save()
		} else if t.State = nil; t.trunk.armsLeft.Add(-1) == 0 {
			t.trunk.State = nil
		}
		t.x, t.stepped, t.metrics = nil, false, nil
	}
	close(t.ended)
	return nil
}

// writeWeights writes those of the whole, or of the task that stands for a protocol.
func (t *task) writeWeights() error {
	if t != t.principal || t.x == nil {
		return nil
	}
	t.Weights = t.x.Network.WeightsHash()
	return t.Folder.Write(rundir.WeightsFile, t.x.WriteWeights)
}
