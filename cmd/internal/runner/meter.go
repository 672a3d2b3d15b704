package runner

import (
	"sync"
	"time"

	"github.com/etasim/etasim/networks/experiment"
)

// progressMeter adds up the progress of all parts. Its lock also guards the watcher.
type progressMeter struct {
	sync.Mutex
	done, total int64
	// began is the end of this process's first step, and first what was done by then.
	began time.Time
	first int64
}

// expect counts a part in, before any runs.
func (m *progressMeter) expect(p *part) {
	m.done += p.Done
	if p.Finished {
		m.total += p.Done
	} else {
		m.total += p.plan.Total
	}
}

// dropRest stops waiting for what a part has left undone.
func (m *progressMeter) dropRest(p *part) {
	m.Lock()
	defer m.Unlock()
	m.total -= p.plan.Total - p.Done
}

// timeLeft extrapolates from the pace of this process.
func (m *progressMeter) timeLeft() time.Duration {
	const longest = 1 << 62
	pace := float64(time.Since(m.began)) / float64(m.done-m.first)
	return time.Duration(min(pace*float64(m.total-m.done), longest))
}

// showProgress tells the watcher and the metrics that a step of a part has got so much further.
func (r *Run) showProgress(p *part, phase experiment.Phase, by int64) {
	m := &r.meter
	m.Lock()
	defer m.Unlock()
	m.done += by
	if m.began.IsZero() {
		m.began = time.Now()
		m.first = m.done
	}
	if phase == experiment.Testing {
		r.layout.showTest(p)
	} else {
		r.Watcher.Progress(phase, m.done, m.total)
	}
	if r.Metrics != nil && m.done > m.first {
		r.Metrics.Progress(float64(m.done)/float64(m.total), m.timeLeft())
	}
}

// Note passes a line to the watcher. Any goroutine may call it.
func (r *Run) Note(text string) {
	r.meter.Lock()
	defer r.meter.Unlock()
	r.Watcher.Note(text)
}

// showPhase tells the watcher that a phase begins whose progress is not counted.
func (r *Run) showPhase(phase experiment.Phase) {
	r.meter.Lock()
	defer r.meter.Unlock()
	r.Watcher.Progress(phase, 0, 0)
}
