package tensor

import (
	"runtime"
	"sync/atomic"
)

const (
	// grace is how many polls a worker waits before it takes another's task,
	// whose data are in the other's cache: about 10 µs.
	grace = 32 << 10
	// A waiting thread polls spins times between yields to the scheduler, and
	// an idle worker sleeps after patience yields: about 300 µs.
	spins, patience = 64 << 10, 16
)

// lane is one worker's share of the queued loops.
type lane struct {
	tasks  atomic.Uint64 // the unclaimed tasks: first<<32 | end
	asleep atomic.Bool
	wake   chan struct{}
	_      [2 * Line]float32 // keeps lanes on separate cache lines
}

// together runs the queued loops on all workers.
func (p *Pool) together() {
	tasks := p.plan()
	p.left.Store(int64(tasks * len(p.lanes)))
	for i := len(p.lanes) - 1; i >= 0; i-- {
		p.lanes[i].tasks.Store(uint64(tasks))
		p.lanes[i].rouse()
	}
	p.drain(0, 0)
	for polls := 1; p.left.Load() > 0; polls++ {
		p.idle(0, polls)
	}
}

func (p *Pool) work(worker int) {
	own := &p.lanes[worker]
	for polls := 1; !p.closed.Load(); polls++ {
		switch {
		case own.busy():
			p.drain(worker, worker)
			polls = 0
		case polls > spins*patience:
			own.asleep.Store(true)
			if own.busy() || p.closed.Load() {
				own.rouse()
			}
			<-own.wake
			polls = 0
		default:
			p.idle(worker, polls)
		}
	}
}

// idle is what a worker does between two polls.
func (p *Pool) idle(worker, polls int) {
	if polls%grace == 0 {
		p.help(worker, polls)
	}
}

func (p *Pool) help(worker, polls int) {
	for i := 1; i < len(p.lanes); i++ {
		p.drain(worker, (worker+i)%len(p.lanes))
	}
	if polls%spins == 0 {
		runtime.Gosched()
	}
}

// drain runs a lane's tasks: a worker's own from the front, another's from the back.
func (p *Pool) drain(worker, from int) {
	var finished int64
	for l := &p.lanes[from]; ; finished++ {
		task, ok := l.claim(worker != from)
		if !ok {
			break
		}
		p.run(from, task)
	}
	if finished > 0 {
		p.left.Add(-finished)
	}
}

func (l *lane) busy() bool {
	tasks := l.tasks.Load()
	return uint32(tasks>>32) < uint32(tasks)
}

func (l *lane) claim(fromBack bool) (task int, ok bool) {
	for {
		tasks := l.tasks.Load()
		first, end := int(tasks>>32), int(uint32(tasks))
		switch {
		case first >= end:
			return 0, false
		case fromBack && l.tasks.CompareAndSwap(tasks, tasks-1):
			return end - 1, true
		case !fromBack && l.tasks.CompareAndSwap(tasks, tasks+1<<32):
			return first, true
		}
	}
}

func (l *lane) rouse() {
	if l.asleep.Load() && l.asleep.Swap(false) {
		l.wake <- struct{}{}
	}
}
