package main

import (
	"fmt"
	"math"
	"runtime/debug"
	"strings"
)

// sizes are small, usual, and ten times that.
var sizes = []float64{0.1, 1, 10}

// feature is a row of the table of features.
type feature struct {
	name  string
	usual string // its usual size, in what grows
	part  part
	job   func(size float64) job
	// PyTorch's arguments and data for the usual size, if it can do the same.
	torch, data string
}

// jobf fills in a job's one verb with the size times the usual value.
func jobf(format string, usual float64) func(float64) job {
	return func(size float64) job { return job(fmt.Sprintf(format, math.Round(size*usual))) }
}

// shape is the peer's recipe for mnist with other settings, on so many batches.
func shape(name string, batches, batch, classes int, ours, theirs string) feature {
	data := fmt.Sprint("classes", classes)
	return feature{
		name: "train: " + name, usual: fmt.Sprint(batches, " batches"), part: training,
		job: func(size float64) job {
			return job(fmt.Sprintf("bench/recipes/mnist.toml data.kind=idx data.path=DIR/%s train.batch=%d train.epochs=%v %s%s",
				data, batch, size*float64(batches*batch)/mnistRows, ours, quiet))
		},
		torch: fmt.Sprintf("mnist %d batch=%d classes=%d %s", batches, batch, classes, theirs), data: data,
	}
}

func width(n, batches int) feature {
	return shape(fmt.Sprint("width ", n), batches, 100, 10, fmt.Sprintf("network.layers=[%d,%[1]d]", n), fmt.Sprintf("layers=(%d,%[1]d)", n))
}

// grown is a network whose layers are wider by the root of the size, so that its weights grow with it.
func grown(settings string) func(float64) job {
	return func(size float64) job {
		return job(fmt.Sprintf("mnist network.layers=[%.0f,%.0[1]f] data.kind=idx data.path=DIR/rows600 %s%s", 700*math.Sqrt(size), settings, quiet))
	}
}

// crowd is brunel with more or fewer neurons, at the same in-degree.
func crowd(size float64) job {
	return job(fmt.Sprintf("brunel duration=200ms population.exc.size=%.0f population.exc_drive.size=%.0[1]f "+
		"population.inh.size=%.0[2]f population.inh_drive.size=%.0[2]f", 10_000*size, 2500*size))
}

func format(kind, suffix string) feature {
	return feature{name: "load " + kind, usual: "6,000 images", part: loading,
		job: jobf("mnist network.layers=[16] data.kind="+kind+" data.path=DIR/rows%.0f"+suffix, 6000)}
}

const (
	lifSteps = "presentation=8 learn=(11,15,19)"
	// longTrace samples 45 steps, which one broadcast at the end takes in.
	longTrace = "trial.processing=188ms modulator.eta.onset=184ms plasticity.iff.onset=8ms plasticity.iff.eligibility=80ms"
	untrained = "mnist train.epochs=0 data.test_limit=%.0f"
)

var features = []feature{
	shape("batch 1", 1000, 1, 10, "", ""),
	shape("batch 7", 500, 7, 10, "", ""),
	shape("batch 1,000", 10, 1000, 10, "", ""),
	width(37, 500), width(300, 60), width(2000, 10),
	shape("2 classes", 100, 100, 2, "", ""),
	shape("100 classes", 60, 100, 100, "", ""),
	shape("LIF, width 300", 50, 100, 10, "network.neuron=lif network.layers=[300,300]", "layers=(300,300) spiking=(0,1) "+lifSteps),
	shape("LIF, batch 1", 500, 1, 10, "network.neuron=lif", "spiking=(0,1) "+lifSteps),
	shape("LIF under rate", 60, 100, 10, `network.neuron=["lif","rate"]`, "spiking=(0,) period=4 "+lifSteps),
	shape("trace of 45 steps", 10, 100, 10, longTrace, "eligibility=20 learn="+steps(2, 47)),
	{name: "test", usual: "1,000 images", part: testing, job: jobf(untrained+" analysis.enabled=false", 1000)},
	{name: "test LIF", usual: "1,000 images", part: testing, job: jobf(untrained+" analysis.enabled=false network.neuron=lif", 1000)},
	{name: "analysis", usual: "1,000 images", part: analysing, job: jobf(untrained, 1000)},
	{name: "report", usual: "1 s of spikes", part: reporting, job: jobf("cuba duration=%.0fms record.spikes.first=800 record.spikes.window=[\"0s\",\"%.0[1]fms\"]", 1000)},
	{name: "cuba", usual: "10 s", part: simulating, job: jobf("cuba duration=%.0fs", 10)},
	{name: "cuba, recorded", usual: "10 s", part: simulating, job: jobf("bench/recipes/recorded.toml duration=%.0fs", 10)},
	{name: "brunel", usual: "12,500 neurons", part: simulating, job: crowd},
	{name: "sparse STDP", usual: "50 s", part: simulating, job: jobf("distal-reward record={} duration=%.0fs", 50)},
	{name: "wiring", usual: "12,500 neurons", part: starting, job: crowd},
	{name: "start-up", usual: "2 million weights", part: starting, job: grown("")},
	{name: "checkpoint", usual: "2 million weights", part: checkpointing, job: grown("train.epochs=0.2")},
	format("idx", ""), format("npz", ".npz"), format("csv", ".csv"),
	{name: "check", usual: "mnist", part: checking, job: jobf("mnist network.layers=[%.0f,%.0[1]f]", 256)},
}

// steps returns [from, to) as a Python tuple.
func steps(from, to int) (tuple string) {
	for step := from; step < to; step++ {
		tuple += fmt.Sprint(step, ",")
	}
	return tuple
}

func (b *bench) features() {
	printHeader("Feature", "Usual size", "Command line, ms", "Go API, ms", "Growth", "At the largest", "Beside PyTorch")
	for _, f := range features {
		if b.chosen.MatchString(f.name) {
			b.feature(f)
		}
	}
}

func (b *bench) feature(f feature) {
	var cli, api []float64
	var done work
	beside := "–"
	for _, size := range sizes {
		j := f.job(size)
		timers := []func() float64{func() float64 { return f.part.cli(b, j) }, func() (seconds float64) {
			if f.part.api != nil {
				defer debug.FreeOSMemory() // each start pays for its memory, and no collection disturbs the next
				seconds, done = f.part.api(b, j)
			}
			return seconds
		}}
		if size == 1 && f.torch != "" && b.torch != "" {
			timers = append(timers, func() float64 { return b.runTorch(f.data, f.torch) })
		}
		times := b.medians(timers...)
		cli = append(cli, times[0])
		api = append(api, times[1])
		if len(times) > 2 {
			beside = fmt.Sprintf("%.1f", times[2]/times[0])
		}
	}
	apiCell := "–"
	if f.part.api != nil {
		apiCell = milliseconds(api)
	}
	printRow(f.name, f.usual, milliseconds(cli), apiCell, fmt.Sprintf("%.1f", cli[2]/cli[1]), done.share(cli[2]), beside)
}

func milliseconds(times []float64) string {
	cells := make([]string, len(times))
	for i, seconds := range times {
		cells[i] = fmt.Sprintf("%.0f", 1000*seconds)
		if seconds < 0.01 {
			cells[i] = fmt.Sprintf("%.1f", 1000*seconds)
		}
	}
	return strings.Join(cells, " / ")
}
