package metrics

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

const (
	// publishEvery is the least time between two copies to the registry.
	publishEvery = 250 * time.Millisecond
	// Norms need a pass over the weights, so they wait this many times as long as that took.
	normPatience = 500
)

// Task publishes the numbers of one experiment of a run.
type Task struct {
	*Run
	x        *experiment.Experiment
	labels   []string
	duration prometheus.Observer

	next, nextNorms time.Time
	done            int64
	ticks           sim.Tick // since the last copy
	calls           [sim.Observe + 1]int64
	earlier         []sim.Reading
	before          map[string][]float32 // the weights before the step under way
	copying         time.Duration
}

// Task starts to publish an experiment, which has been started or restored.
func (r *Run) Task(x *experiment.Experiment, arm string) *Task {
	t := &Task{Run: r, x: x, labels: []string{strconv.FormatInt(x.Description.Seed, 10), text(arm)}}
	t.duration = r.batch.WithLabelValues(t.labels...)
	t.done, _ = x.Progress()
	for _, m := range x.Network.Meters() {
		t.earlier = append(t.earlier, m.Reading)
	}
	r.running.WithLabelValues(t.labels...).Set(1)
	r.lastStep.WithLabelValues(t.labels...).SetToCurrentTime()
	return t
}

func (t *Task) with(labels ...string) []string { return slices.Concat(t.labels, labels) }

// Stepped notes a step of the given phase, and its evaluation if it had one.
func (t *Task) Stepped(phase experiment.Phase, took time.Duration, evaluation *experiment.Evaluation) {
	now := time.Now()
	if evaluation != nil && phase != experiment.Testing {
		t.accuracy.WithLabelValues(t.labels...).Set(evaluation.Accuracy())
	}
	if phase == experiment.Training {
		t.ticks += t.x.Network.Length
	}
	if phase == experiment.Training || phase == experiment.Simulating {
		t.duration.Observe(took.Seconds())
		t.norms(now)
	}
	if now.After(t.next) {
		t.next = now.Add(publishEvery)
		t.publish()
	}
}

// Close publishes for the last time.
func (t *Task) Close() {
	t.publish()
	t.running.WithLabelValues(t.labels...).Set(0)
}

func (t *Task) publish() {
	n := t.x.Network
	done, _ := t.x.Progress()
	if t.x.Trainer == nil {
		t.ticks = sim.Tick(done - t.done)
	} else {
		t.trials.WithLabelValues(t.labels...).Add(float64(done - t.done))
	}
	t.simulated.WithLabelValues(t.labels...).Add(float64(n.Time(t.ticks)) / 1000)
	t.lastStep.WithLabelValues(t.labels...).SetToCurrentTime()
	t.queue.WithLabelValues(t.labels...).Set(float64(n.MostPending()))
	var calls [len(t.calls)]int64
	for _, h := range n.Handlers() {
		calls[h.Slot] += h.Calls
	}
	for slot, total := range calls {
		t.events.WithLabelValues(t.with(sim.Slot(slot).String())...).Add(float64(total - t.calls[slot]))
	}
	for i, m := range n.Meters() {
		if t.ticks > 0 {
			t.meter(m, m.Since(t.earlier[i]))
			t.earlier[i] = m.Reading
		}
	}
	t.done, t.ticks, t.calls = done, 0, calls
}

func (t *Task) meter(m *sim.Meter, recent sim.Reading) {
	n, subject := t.x.Network, text(m.Subject)
	mean := func(gauge *prometheus.GaugeVec, labels ...string) {
		if recent.Count > 0 {
			gauge.WithLabelValues(t.with(labels...)...).Set(recent.Mean())
		}
	}
	switch m.Name {
	case "loss":
		mean(t.loss, subject)
	case "surprise_positive":
		mean(t.surprise, subject, "positive")
	case "surprise_negative":
		mean(t.surprise, subject, "negative")
	case "spikes":
		t.spikes.WithLabelValues(t.with(subject)...).Add(recent.Sum)
		t.rate.WithLabelValues(t.with(subject)...).Set(float64(networks.Rate(n.Populations[m.Subject], recent)))
	case "disrupted":
		t.disrupted.WithLabelValues(t.with(subject)...).Set(min(recent.Sum, 1))
	case "broadcast":
		t.broadcasts.WithLabelValues(t.with(subject, text(m.At))...).Add(float64(recent.Count))
		if n.Channels[m.Subject].Nature().Decay > 0 {
			// A release's concentration has the area of its value.
			recent = sim.Reading{Sum: recent.Sum / float64(n.Time(t.ticks)), Count: int64(n.Trial().Rows)}
		}
		mean(t.level, subject, text(m.At))
	}
}

// norms copies the weights after one step, and compares them after the next.
func (t *Task) norms(now time.Time) {
	if now.Before(t.nextNorms) {
		return
	}
	weights := map[string][]float32{}
	for _, p := range t.x.Network.Projections {
		if p.Plastic {
			weights[p.Name] = slices.Concat(t.x.Network.Weights(p.Name)...)
		}
	}
	if t.before == nil {
		t.before, t.copying = weights, time.Since(now)
		return
	}
	for name, after := range weights {
		var size, change float64
		for i, before := range t.before[name] {
			size, change = size+float64(after[i])*float64(after[i]), change+float64(after[i]-before)*float64(after[i]-before)
		}
		t.weightNorm.WithLabelValues(t.with(text(name))...).Set(math.Sqrt(size))
		t.updateNorm.WithLabelValues(t.with(text(name))...).Set(math.Sqrt(change))
	}
	t.before, t.nextNorms = nil, now.Add(max(publishEvery, normPatience*(t.copying+time.Since(now))))
}
