package runner

import (
	"fmt"

	"github.com/etasim/etasim/networks/experiment"
)

// planTasks lists the tasks, each trunk before its arms, with what the
// checkpoint has of them.
func (r *Run) planTasks() error {
	x, seed := r.plan, r.plan.Description.Seed
	_, total := x.Progress()
	if x.Conditions == nil {
		r.principal = r.addTask(&task{seed: seed, x: x, total: total})
		return r.restorePlain(r.principal)
	}
	trunk, err := x.Trunk(seed)
	if err != nil {
		return err
	}
	_, total = trunk.Progress()
	for i := range int64(x.Description.Protocol.Seeds) {
		r.addTask(&task{id: fmt.Sprint("seed", seed+i), seed: seed + i, total: total})
	}
	for _, trunk := range r.tasks {
		doses := map[string]int{}
		for _, c := range x.Conditions {
			id := trunk.id + "." + c.Arm
			if c.Dose != "" {
				doses[c.Arm]++
				id += fmt.Sprint(".", doses[c.Arm])
			}
			t := r.addTask(&task{id: id, seed: trunk.seed, condition: c, trunk: trunk, total: c.Trials})
			if !t.Finished {
				trunk.armsLeft.Add(1)
			}
			if r.principal == nil || t.seed == seed && c.Arm == x.Description.Protocol.Reference {
				r.principal = t
			}
		}
	}
	r.saved.Tasks = nil
	return nil
}

func (r *Run) addTask(t *task) *task {
	t.Run, t.taskState, t.ended = r, r.saved.Tasks[t.id], make(chan struct{})
	t.Seconds, t.Accuracy = made(t.Seconds), made(t.Accuracy)
	t.Rows, t.Earlier = made(t.Rows), made(t.Earlier)
	if t.Finished {
		close(t.ended)
	}
	r.tasks, r.meter.done, r.meter.total = append(r.tasks, t), r.meter.done+t.Done, r.meter.total+t.total
	return t
}

// made returns a map that can be written to. A gob does not keep an empty one.
func made[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	return m
}

// restorePlain restores the one task of a run without arms, which may have grown.
func (r *Run) restorePlain(t *task) error {
	if r.saved.Tasks = nil; t.State == nil {
		return nil
	}
	if err := t.x.Restore(t.State); err != nil {
		return fmt.Errorf("cannot resume: %w", err)
	}
	if t.Finished && t.x.Phase() != experiment.Finished {
		t.Finished, t.ended = false, make(chan struct{})
		delete(t.Accuracy, experiment.Testing)
		delete(t.Seconds, experiment.Testing)
		if t.x.Trainer != nil {
			r.saved.warn("was extended after its end; if the rate has a cooldown, the result differs from an unbroken run's")
		}
	}
	// A test that is not under way or done starts over, and so do its recordings.
	for name, recorder := range t.x.Description.Record {
		if recorder.During != "test" || t.Finished {
			continue
		}
		if scored, _ := t.x.Scored(); t.x.Phase() != experiment.Testing || scored == 0 {
			delete(t.Rows, name)
		}
	}
	t.State, t.stepped = nil, true
	return nil
}
