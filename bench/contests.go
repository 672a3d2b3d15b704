package main

import (
	"fmt"
	"strings"
)

// contest is one work, done by etasim and by a rival.
type contest struct {
	name   string
	job    job
	part   part
	rival  string
	args   string // of the rival's script, or its job
	target float64
}

// The rivals.
const (
	torch       = "PyTorch"
	brian2      = "Brian2"
	brian2Whole = "Brian2, with its compiling"
	builtIn     = "the built-in model"
	oneWorker   = "one worker"
)

// quiet leaves a run little to do but train.
const quiet = " data.test_limit=1 analysis.enabled=false"

// PyTorch trains on as many batches. In paper-test it trains on one, as a yardstick.
// Brian2 counts spikes, and records none.
var contests = []contest{
	{"mnist", "bench/recipes/mnist.toml" + quiet, training, torch, "mnist 3000", 2},
	{"deep", "bench/recipes/deep.toml" + quiet, training, torch, "deep 1800", 2},
	{"lif", "bench/recipes/mnist.toml network.neuron=lif" + quiet, training, torch, "lif 3000", 4},
	{"paper", "paper train.epochs=0.05" + quiet, training, torch, "paper 6", 1.35},
	{"paper-test", "paper train.epochs=0 data.test_limit=500 analysis.enabled=false", testing, torch, "paper 1", 1.25},
	{"cuba", "cuba record={}", simulating, brian2, "cuba 10", 5.5},
	{"brunel", "brunel record={}", simulating, brian2, "brunel 1", 12},
	{"coba", "coba record={}", simulating, brian2, "coba 5", 2},
	{"cobahh", "cobahh record={}", simulating, brian2, "cobahh 1", 4},
	{"vogels", "vogels record={}", simulating, brian2, "vogels 5", 4},
	{"coba-command", "coba duration=1s", waiting, brian2Whole, "coba 1", 10},
	{"cobahh-command", "cobahh", waiting, brian2Whole, "cobahh 1", 10},
	{"vogels-command", "vogels duration=1s", waiting, brian2Whole, "vogels 1", 10},
	{"cuba-equations", "bench/recipes/cuba-equations.toml record={}", simulating, builtIn, "cuba record={}", 0.5},
	{"paper-workers", "paper train.epochs=0.025" + quiet, training, oneWorker, "", 1.7},
	{"brunel-workers", "brunel record={}", simulating, oneWorker, "", 1.7},
}

func (b *bench) contests() {
	printHeader("Work", "etasim, s", "Rival", "Rival, s", "Ratio", "Target")
	for _, c := range contests {
		if rival := b.rival(c); rival != nil && b.chosen.MatchString(c.name) {
			times := b.medians(func() float64 { return c.part.cli(b, c.job) }, rival)
			printRow(c.name, fmt.Sprintf("%.3g", times[0]), c.rival, fmt.Sprintf("%.3g", times[1]), fmt.Sprintf("%.2f", times[1]/times[0]), fmt.Sprint(c.target))
		}
	}
}

// rival returns a timer, or nil if the rival is not at hand.
func (b *bench) rival(c contest) func() float64 {
	switch {
	case c.rival == oneWorker:
		return func() float64 { return c.part.cli(b, c.job, "--workers=1") }
	case c.rival == builtIn:
		return func() float64 { return c.part.cli(b, job(c.args)) }
	case c.rival == torch && b.torch != "":
		return func() float64 { return b.runTorch("classes10", c.args) }
	case c.rival == brian2 && b.brian2 != "":
		return func() float64 { return b.runBrian2(c.args) }
	case c.rival == brian2Whole && b.brian2 != "":
		return func() float64 {
			return runPeer(b.brian2, strings.Fields("bench/peers/brian2_networks.py "+c.args)...).Total
		}
	}
	return nil
}
