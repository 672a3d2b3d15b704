package main

import (
	"context"
	"os"
	"runtime"

	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// part is the part of a job that is timed, by each interface.
type part struct {
	cli func(b *bench, j job, flags ...string) (seconds float64)
	api func(b *bench, j job) (seconds float64, w work) // nil if there is no such measure
}

var (
	training   = part{cli: reported(func(s summary) float64 { return s.TrainSeconds }), api: stepping(experiment.Training)}
	testing    = part{cli: reported(func(s summary) float64 { return s.TestSeconds }), api: stepping(experiment.Testing)}
	simulating = part{cli: reported(func(s summary) float64 { return s.RunSeconds }), api: stepping(experiment.Simulating)}
	analysing  = part{cli: reported(func(s summary) float64 { return s.AnalysisSeconds })}

	// starting reads the data, draws the weights and wires the synapses.
	starting = part{
		cli: func(b *bench, j job, _ ...string) float64 { return b.run(j, "--max-time=1ns").BuildSeconds },
		api: startUp,
	}
	// waiting is a whole `etasim run`, with its recordings and its report.
	waiting = part{cli: func(b *bench, j job, _ ...string) float64 { return timed(func() { b.run(j) }) }}
	// loading is a whole `etasim run` that stops at once.
	loading = part{
		cli: func(b *bench, j job, _ ...string) float64 {
			check(os.RemoveAll(b.out()))
			return b.etasim("run", j, "--max-time=1ns", "--out", b.out())
		},
		api: startUp,
	}
	checking = part{
		cli: func(b *bench, j job, _ ...string) float64 { return b.etasim("check", j) },
		api: func(b *bench, j job) (float64, work) { return timed(func() { b.plan(j) }), work{} },
	}
	reporting = part{
		cli: func(b *bench, j job, _ ...string) float64 {
			b.run(j)
			return b.call("report", b.out())
		},
	}
	// checkpointing is a whole `etasim resume` that stops at once, or else Save and Restore.
	checkpointing = part{
		cli: func(b *bench, j job, _ ...string) float64 {
			b.run(j)
			return b.call("resume", b.out(), "--set=train.epochs=1", "--max-time=1ns")
		},
		api: func(b *bench, j job) (float64, work) {
			x := b.start(j)
			defer x.Network.Pool.Close()
			must(x.Run(context.Background()))
			return timed(func() { check(x.Restore(x.Save())) }), copying(4 * savedBytes(x))
		},
	}
)

func reported(field func(summary) float64) func(*bench, job, ...string) float64 {
	return func(b *bench, j job, flags ...string) float64 { return field(b.run(j, flags...)) }
}

func stepping(phase experiment.Phase) func(*bench, job) (float64, work) {
	return func(b *bench, j job) (float64, work) {
		x := b.start(j)
		defer x.Network.Pool.Close()
		x.Network.Pool.Multiplied = tensor.Work{}
		return timed(func() {
			for x.Phase() == phase {
				must(x.Step())
			}
		}), workOf(x)
	}
}

func startUp(b *bench, j job) (float64, work) {
	var x *experiment.Experiment
	seconds := timed(func() { x = b.start(j) })
	x.Network.Pool.Close()
	w := copying(x.Bytes())
	w.Flops = x.Network.Pool.Multiplied.Flops
	return seconds, w
}

func (b *bench) plan(j job) *experiment.Experiment {
	source, settings := b.parse(j)
	return must(experiment.New(must(experiment.Load(source, settings...))))
}

func (b *bench) start(j job) *experiment.Experiment {
	x := b.plan(j)
	for _, recording := range x.Recordings {
		recording.Sink = func([]float64) error { return nil }
	}
	check(x.Start(tensor.NewPool(runtime.GOMAXPROCS(0))))
	return x
}
