package runner

import (
	"sync"
	"time"

	"github.com/etasim/etasim/networks/experiment"
)

// progressMeter adds up the progress of all tasks, and guards the watcher.
type progressMeter struct {
	sync.Mutex
	done, total int64
	began       time.Time
	first       int64 // what was done then
}

// advance notes that a step of the given phase got so much further.
func (t *task) advance(phase experiment.Phase, by int64) {
	m := &t.meter
	m.Lock()
	defer m.Unlock()
	if m.done += by; m.began.IsZero() {
		m.began, m.first = time.Now(), m.done
	}
	switch {
	case by > 0:
		t.Watcher.Progress(phase, m.done, m.total)
	case t.id == "" && t.x.Phase() == experiment.Testing:
		done, total := t.x.Scored()
		t.Watcher.Progress(experiment.Testing, done, total)
	}
	if t.Metrics != nil && m.done > m.first {
		left := float64(time.Since(m.began)) * float64(m.total-m.done) / float64(m.done-m.first)
		t.Metrics.Progress(float64(m.done)/float64(m.total), time.Duration(min(left, 1<<62)))
	}
}

// Note passes a line to the watcher. Any goroutine may call it.
func (r *Run) Note(text string) {
	r.meter.Lock()
	defer r.meter.Unlock()
	r.Watcher.Note(text)
}
