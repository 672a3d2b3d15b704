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

// Part publishes the numbers of one experiment of a run.
type Part struct {
	*Run
	x        *experiment.Experiment
	labels   []string
	duration prometheus.Observer
	// countsTrials is false for an experiment that has none.
	countsTrials bool

	// When to publish next, and how things stood the last time.
	next     time.Time
	status   experiment.Status
	calls    [sim.Observe + 1]int64
	readings []sim.Reading

	nextNorms time.Time
	before    map[*sim.Projection][]float32 // the weights before the step under way
	copying   time.Duration                 // how long it took to copy them
}

// Part starts to publish an experiment, which has been started or restored.
func (r *Run) Part(x *experiment.Experiment, arm string) *Part {
	p := &Part{
		Run:          r,
		x:            x,
		labels:       []string{strconv.FormatInt(x.Description.Seed, 10), text(arm)},
		countsTrials: x.Report().Unit == experiment.Trials,
		status:       x.Status(),
	}
	p.duration = r.batch.WithLabelValues(p.labels...)
	for _, m := range x.Network.Meters() {
		p.readings = append(p.readings, m.Reading)
	}
	r.running.WithLabelValues(p.labels...).Set(1)
	r.lastStep.WithLabelValues(p.labels...).SetToCurrentTime()
	return p
}

func (p *Part) with(labels ...string) []string { return slices.Concat(p.labels, labels) }

// Stepped notes a step of the given phase, and its evaluation if it had one.
func (p *Part) Stepped(phase experiment.Phase, took time.Duration, evaluation *experiment.Evaluation) {
	now := time.Now()
	if evaluation != nil && phase != experiment.Testing {
		p.accuracy.WithLabelValues(p.labels...).Set(evaluation.Accuracy())
	}
	if phase == experiment.Training || phase == experiment.Simulating {
		p.duration.Observe(took.Seconds())
		p.norms(now)
	}
	if now.After(p.next) {
		p.next = now.Add(publishEvery)
		p.publish()
	}
}

// Close publishes for the last time.
func (p *Part) Close() {
	p.publish()
	p.running.WithLabelValues(p.labels...).Set(0)
}

func (p *Part) publish() {
	n := p.x.Network
	status := p.x.Status()
	ticks := status.Simulated - p.status.Simulated
	if p.countsTrials {
		p.trials.WithLabelValues(p.labels...).Add(float64(status.Trials - p.status.Trials))
	}
	p.simulated.WithLabelValues(p.labels...).Add(float64(n.Time(ticks)) / 1000)
	p.lastStep.WithLabelValues(p.labels...).SetToCurrentTime()
	p.queue.WithLabelValues(p.labels...).Set(float64(n.MostPending()))
	p.status = status

	var calls [len(p.calls)]int64
	for _, h := range n.Handlers() {
		calls[h.Slot] += h.Calls
	}
	for slot, total := range calls {
		p.events.WithLabelValues(p.with(sim.Slot(slot).String())...).Add(float64(total - p.calls[slot]))
	}
	p.calls = calls

	if ticks == 0 {
		return
	}
	for i, m := range n.Meters() {
		p.meter(m, m.Since(p.readings[i]), ticks)
		p.readings[i] = m.Reading
	}
}

// meter publishes what a meter has read in the last so many ticks.
func (p *Part) meter(m *sim.Meter, recent sim.Reading, ticks sim.Tick) {
	n := p.x.Network
	subject := text(m.Subject)
	mean := func(gauge *prometheus.GaugeVec, labels ...string) {
		if recent.Count > 0 {
			gauge.WithLabelValues(p.with(labels...)...).Set(recent.Mean())
		}
	}
	switch m.Name {
	case "loss":
		mean(p.loss, subject)
	case "surprise_positive":
		mean(p.surprise, subject, "positive")
	case "surprise_negative":
		mean(p.surprise, subject, "negative")
	case "spikes":
		p.spikes.WithLabelValues(p.with(subject)...).Add(recent.Sum)
		p.rate.WithLabelValues(p.with(subject)...).Set(float64(networks.Rate(n.Populations[m.Subject], recent)))
	case "disrupted":
		p.disrupted.WithLabelValues(p.with(subject)...).Set(min(recent.Sum, 1))
	case "broadcast":
		p.broadcasts.WithLabelValues(p.with(subject, text(m.At))...).Add(float64(recent.Count))
		if n.Channels[m.Subject].Nature().Decay > 0 {
			// A release's concentration has the area of its value.
			recent = sim.Reading{Sum: recent.Sum / float64(n.Time(ticks)), Count: int64(n.Trial().Rows)}
		}
		mean(p.level, subject, text(m.At))
	}
}

// norms copies the weights after one step, and compares them after the next.
func (p *Part) norms(now time.Time) {
	if now.Before(p.nextNorms) {
		return
	}
	if p.before == nil {
		p.before = map[*sim.Projection][]float32{}
		for _, projection := range p.x.Network.Projections {
			if projection.Plastic {
				p.before[projection] = projection.Export()
			}
		}
		p.copying = time.Since(now)
		return
	}
	for projection, before := range p.before {
		var size, change float64
		for i, after := range projection.Export() {
			weight := float64(after)
			step := float64(after - before[i])
			size += weight * weight
			change += step * step
		}
		labels := p.with(text(projection.Name))
		p.weightNorm.WithLabelValues(labels...).Set(math.Sqrt(size))
		p.updateNorm.WithLabelValues(labels...).Set(math.Sqrt(change))
	}
	p.before = nil
	cost := p.copying + time.Since(now)
	p.nextNorms = now.Add(max(publishEvery, normPatience*cost))
}
