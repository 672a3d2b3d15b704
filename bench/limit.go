package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// work is the least that a part must do, and the memory in which it does so.
type work struct {
	tensor.Work
	memory int64
}

func copying(bytes int64) work { return work{tensor.Work{Bytes: bytes}, bytes} }

// The bytes that move when a spiking neuron is updated (its potential and its
// input, each read and written), when a spike crosses a dense synapse (the
// weight) or a sparse one (its target's number), and
// when a weight learns (itself and Adam's two means, each read and written).
const neuronBytes, denseBytes, sparseBytes, learningBytes = 16, 4, 2, 24

// workOf counts what an experiment has done so far.
func workOf(x *experiment.Experiment) work {
	w, eventBytes := work{x.Network.Pool.Multiplied, x.Network.Bytes()}, sparseBytes
	meters := x.Network.Meters()
	if tester, labelled := x.Observer(); labelled {
		eventBytes, meters = denseBytes, slices.Concat(meters, tester.Meters())
	}
	for _, m := range meters {
		switch m.Name {
		case "spikes":
			w.Bytes += neuronBytes * m.Count
		case "synaptic_events":
			w.Bytes += int64(eventBytes) * int64(m.Sum)
		}
	}
	for _, p := range x.Network.Projections {
		w.Bytes += learningBytes * p.Version * int64(p.Synapses.Len())
	}
	return w
}

func savedBytes(x *experiment.Experiment) (total int64) {
	for _, variable := range x.Network.Save(sim.WholeRun).Variables {
		total += int64(len(variable.Bytes))
	}
	return total
}

// share says how near a time is to the limit that binds: the product kernel's
// peak, or the speed of streaming through as much memory as the work uses.
func (w work) share(seconds float64) string {
	if w == (work{}) {
		return "–"
	}
	arithmetic, traffic := float64(w.Flops)/peakFlops(), float64(w.Bytes)/bandwidth(w.memory)
	if arithmetic > traffic {
		return fmt.Sprintf("%.0f%% of peak", 100*arithmetic/seconds)
	}
	return fmt.Sprintf("%.0f%% of bandwidth", 100*traffic/seconds)
}

// peakFlops times a product that suits the kernel and the caches.
var peakFlops = sync.OnceValue(func() float64 {
	const rows, steps, cols = 1536, 256, 512
	a, b, c := tensor.NewMatrix(rows, steps), tensor.NewPanels(steps, cols), tensor.NewMatrix(rows, cols)
	tensor.Fill(a.Data, 1)
	tensor.Fill(b.Data, 1)
	return 2 * rows * steps * cols / fastest(func(pool *tensor.Pool) { pool.Product(c, a, b) })
})

// bandwidth returns the bytes per second that a loop reads and writes back.
func bandwidth(memory int64) float64 {
	values := tensor.Alloc(int(min(max(memory, 1<<20), 1<<28)) / 4)
	tensor.Fill(values, 1)
	scale := func(lo, hi int) { tensor.Scale(values[lo:hi], values[lo:hi], 1) }
	return 8 * float64(len(values)) / fastest(func(pool *tensor.Pool) { pool.Go(len(values), 1, scale) })
}

func fastest(queue func(*tensor.Pool)) float64 {
	pool, best := tensor.NewPool(runtime.GOMAXPROCS(0)), math.Inf(1)
	defer pool.Close()
	for spent := 0.0; spent < 0.2; {
		took := timed(func() { queue(pool); pool.Wait() })
		best, spent = min(best, took), spent+took
	}
	return best
}
