// Package metrics shows a run to Prometheus.
//
// A scrape reads only the registry. Each part of a run copies its numbers there
// between steps, so watching can neither race with a run nor change it.
package metrics

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Run holds the metrics of a run. Every one has the labels "run" and "folder".
// Those of a part also have "seed" and "arm". All labels come from the
// description, so their number does not grow as a run goes on.
type Run struct {
	registry                       *prometheus.Registry
	progress, timeLeft, checkpoint prometheus.Gauge

	trials, events, simulated, spikes, broadcasts *prometheus.CounterVec
	running, lastStep, queue, surprise, loss      *prometheus.GaugeVec
	accuracy, rate, level, disrupted              *prometheus.GaugeVec
	weightNorm, updateNorm                        *prometheus.GaugeVec
	batch                                         *prometheus.HistogramVec
}

// text makes any user's text a valid label value. The library then escapes it.
func text(value string) string { return strings.ToValidUTF8(value, "\uFFFD") }

// New returns the metrics of the run in a folder, whose whole path tells it from
// other runs of that name. Info becomes the labels of etasim_run_info.
func New(folder string, info prometheus.Labels) *Run {
	r := &Run{registry: prometheus.NewRegistry()}
	identity := prometheus.Labels{"run": text(filepath.Base(folder)), "folder": text(folder)}
	registerer := prometheus.WrapRegistererWithPrefix("etasim_", prometheus.WrapRegistererWith(identity, r.registry))
	registerer.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registerer)
	whole := func(name, help string, labels prometheus.Labels) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels})
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, append([]string{"seed", "arm"}, labels...))
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{"seed", "arm"}, labels...))
	}
	for label, value := range info {
		info[label] = text(value)
	}
	whole("run_info", "Always 1. Its labels describe the run.", info).Set(1)
	r.progress = whole("progress_ratio", "The share of the training or simulation that is done.", nil)
	r.timeLeft = whole("time_left_seconds", "An estimate of the wall time that the rest will take.", nil)
	r.checkpoint = whole("last_checkpoint_timestamp_seconds", "When the last checkpoint was written.", nil)

	r.trials = counter("trials_total", "Stimuli trained on by this process.")
	r.events = counter("events_total", "Events run by this process, by their slot.", "kind")
	r.simulated = counter("simulated_seconds_total", "Time simulated by this process. Trials that run side by side count once.")
	r.spikes = counter("spikes_total", "Spikes fired in this process.", "population")
	r.broadcasts = counter("broadcasts_total", "Broadcasts that arrived in this process, one for each trial that they reached.", "modulator", "population")
	r.running = gauge("task_running", "1 while a seed's trunk or arm runs, and 0 once it has ended or stopped.")
	r.lastStep = gauge("last_step_timestamp_seconds", "When a task last reported a finished step.")
	r.queue = gauge("queue_depth", "The most events that have waited in the queue.")
	r.surprise = gauge("surprise", "Recent mean square activity in the readout window, under true (positive) and wrong (negative) labels.", "layer", "polarity")
	r.loss = gauge("loss", "Recent mean loss.", "layer")
	r.accuracy = gauge("validation_accuracy_ratio", "The latest accuracy on the validation rows, or in an arm's probe.")
	r.rate = gauge("firing_rate_hertz", "Recent mean firing rate.", "population")
	r.level = gauge("modulator_level", "Recent mean of a modulator as it arrives: its concentration per millisecond, or else its value.", "modulator", "population")
	r.disrupted = gauge("disruption_active", "1 if a disruption has recently changed a broadcast, or else 0.", "disruption")
	r.weightNorm = gauge("weight_norm", "The Frobenius norm of a plastic projection's weights.", "projection")
	r.updateNorm = gauge("update_norm", "The Frobenius norm of their change in one recent batch, or 256 ticks.", "projection")
	r.batch = with.NewHistogramVec(prometheus.HistogramOpts{
		Name: "batch_duration_seconds", Help: "Wall time of one batch, or of 256 ticks.", Buckets: prometheus.ExponentialBuckets(1e-4, 4, 10),
	}, []string{"seed", "arm"})
	return r
}

// Progress notes how far the whole run is.
func (r *Run) Progress(share float64, left time.Duration) {
	r.progress.Set(share)
	r.timeLeft.Set(left.Seconds())
}

// Checkpointed notes a checkpoint.
func (r *Run) Checkpointed() { r.checkpoint.SetToCurrentTime() }
