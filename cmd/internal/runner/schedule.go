package runner

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// addParts lists the parts, each trunk before its arms, with what was saved of them.
func (r *Run) addParts(saved map[string]taskState) {
	byPlan := map[*experiment.Part]*part{}
	for _, plan := range r.experiment.Parts() {
		p := newPart(r, plan, saved[plan.ID])
		p.trunk = byPlan[plan.Trunk]
		if p.trunk != nil && !p.Finished {
			p.trunk.armsLeft.Add(1)
		}
		if plan.Principal {
			r.principal = p
		}
		byPlan[plan] = p
		r.parts = append(r.parts, p)
	}
}

// runParts shares the workers among the unfinished parts. It returns nil both
// when all are finished and when they were stopped.
func (r *Run) runParts(ctx context.Context) error {
	queue := make(chan *part, len(r.parts))
	for _, p := range r.parts {
		r.meter.expect(p)
		if p.Finished {
			close(p.ended)
		} else {
			queue <- p
		}
	}
	close(queue)

	group, ctx := errgroup.WithContext(ctx)
	ctx, endCheckpoints := context.WithCancel(ctx)
	group.Go(func() error { return r.checkpointUntil(ctx) })
	var working sync.WaitGroup
	for _, pool := range r.pools {
		working.Add(1)
		group.Go(func() error {
			defer working.Done()
			return work(ctx, queue, pool)
		})
	}
	working.Wait()
	endCheckpoints()
	return group.Wait()
}

// Share divides workers among jobs that can run side by side. It returns the
// workers of each thread.
func Share(workers, jobs int) []int {
	shares := make([]int, min(workers, jobs))
	for thread := range shares {
		shares[thread] = (workers + thread) / len(shares)
	}
	return shares
}

func work(ctx context.Context, queue <-chan *part, pool *tensor.Pool) error {
	for p := range queue {
		if !p.awaitTrunk(ctx) {
			break
		}
		if err := p.execute(ctx, pool); err != nil {
			return err
		}
	}
	return nil
}

// awaitTrunk reports whether the part can begin, or else that the run is stopping.
func (p *part) awaitTrunk(ctx context.Context) bool {
	if p.trunk != nil {
		select {
		case <-p.trunk.ended:
		case <-ctx.Done():
		}
	}
	// A part that is built already is opened even then, so that it is saved.
	return ctx.Err() == nil || p.x != nil
}
