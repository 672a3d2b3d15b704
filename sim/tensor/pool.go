package tensor

import "sync/atomic"

const (
	// grain is the least work worth a task, in values touched: about 1 µs.
	grain = 8 << 10
	// tasksPerLane leaves room to help a worker that falls behind.
	tasksPerLane = 8
)

// Pool spreads loops over threads. One goroutine at a time may use a Pool, and
// it counts as the first worker.
//
// A loop in a simulation lasts microseconds, and so does a word between two
// cores. So independent loops are queued and run together, workers poll rather
// than sleep, and each worker has the same part of every loop, which keeps that
// part in its cache.
type Pool struct {
	lanes    []lane
	closed   atomic.Bool
	_        [2 * Line]float32 // keeps what workers poll apart from what changes
	loops    []loop
	products []*product // the first queued of them are in use
	queued   int
	cost     int
	// Multiplied totals the products so far, for benchmarks.
	Multiplied Work
	_          [2 * Line]float32
	left       atomic.Int64 // tasks not yet reported as finished
}

// Work counts floating-point operations, and the bytes that they read and write.
type Work struct{ Flops, Bytes int64 }

// loop is a queued call of Go.
type loop struct {
	body        func(lo, hi int)
	items, cost int
	Share
	tasks int // for each lane
	end   int // the sum of tasks over this loop and the earlier ones
}

// Share selects part Part of Parts equal parts of a pool's workers.
type Share struct{ Part, Parts int }

// All selects all workers.
var All = Share{0, 1}

// NewPool starts a pool of at least one worker. Close it after use.
func NewPool(workers int) *Pool {
	p := &Pool{lanes: make([]lane, max(workers, 1))}
	for i := 1; i < len(p.lanes); i++ {
		p.lanes[i].wake = make(chan struct{}, 1)
		go p.work(i)
	}
	return p
}

// Close stops the workers.
func (p *Pool) Close() {
	p.closed.Store(true)
	for i := range p.lanes {
		p.lanes[i].rouse()
	}
}

// Workers returns the number of workers.
func (p *Pool) Workers() int { return len(p.lanes) }

// Go queues calls of body on disjoint ranges that cover [0, items). They run
// no later than the next Wait, in any order with other queued loops. The cost
// of an item, in values touched, decides how finely to split. What body
// computes for an item must not depend on the range that it falls in.
// Go allocates nothing, so bind body once and keep it.
func (p *Pool) Go(items, cost int, body func(lo, hi int)) { p.goOn(All, items, cost, body) }

func (p *Pool) goOn(share Share, items, cost int, body func(lo, hi int)) {
	if len(p.lanes) == 1 {
		body(0, items)
		return
	}
	p.loops, p.cost = append(p.loops, loop{}), p.cost+items*cost
	l := &p.loops[len(p.loops)-1] // set in place, as a literal would be copied
	l.body, l.items, l.cost, l.Share = body, items, items*cost, share
}

// plan cuts the queued loops into tasks, and returns how many each lane has.
func (p *Pool) plan() (tasks int) {
	for i := range p.loops {
		l := &p.loops[i]
		l.tasks = max(1, min(l.items*l.Parts/len(p.lanes), l.cost/grain/len(p.lanes), tasksPerLane))
		tasks += l.tasks
		l.end = tasks
	}
	return tasks
}

// Splits reports whether loops of that total cost are worth several threads.
func (p *Pool) Splits(cost int) bool { return len(p.lanes) > 1 && cost >= 4*grain }

// Wait runs all queued loops.
func (p *Pool) Wait() {
	if p.Splits(p.cost) {
		p.together()
	} else {
		for i := range p.loops {
			p.loops[i].body(0, p.loops[i].items)
		}
	}
	if len(p.loops) > 0 {
		p.loops, p.queued, p.cost = p.loops[:0], 0, 0
	}
}

// Alone reports whether the calling loop has no other thread beside it.
func (p *Pool) Alone() bool { return !p.Splits(p.cost) }

// Split is Go, then Wait.
func (p *Pool) Split(items, cost int, body func(lo, hi int)) {
	p.Go(items, cost, body)
	p.Wait()
}

// run runs one of a lane's tasks.
func (p *Pool) run(lane, task int) {
	l := &p.loops[0]
	for i := 1; task >= l.end; i++ {
		l = &p.loops[i]
	}
	task, tasks := lane*l.tasks+task-(l.end-l.tasks), len(p.lanes)*l.tasks
	bound := func(task int) int { return min(max(ceilDiv(task*l.items*l.Parts, tasks)-l.Part*l.items, 0), l.items) }
	if lo, hi := bound(task), bound(task+1); lo < hi {
		l.body(lo, hi)
	}
}
