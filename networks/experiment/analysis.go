package experiment

import (
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
)

// Analysis is the [analysis] table: how the dynamics of a trained network are
// measured for its report.
type Analysis struct {
	// Whether to analyse at all. With arms, the paper's claims are judged for each
	// seed, at the end of the reference arm or else of the first.
	Enabled bool `toml:"enabled"`
	// Time between samples. Default: the layers' longest step, or a multiple
	// that leaves at most 40 samples.
	Interval *sim.Duration `toml:"interval" range:"(0,)"`
	// "all" takes every test stimulus, with a uniformly drawn wrong label.
	// "authors" takes only those classified correctly, with their most
	// surprising wrong label, as the paper's figures do.
	Selection string `toml:"selection" choices:"all authors"`
	// Take only these classes, by their labels. Default: all.
	Classes []data.Class `toml:"classes"`
	// Also fit a linear probe to each layer just before the label appears, and
	// to the same layer untrained.
	LinearProbe bool `toml:"probe"`
	// With arms: measure each layer's time course, and the order of the cascades, at every probe.
	Track bool `toml:"track"`
}

// SetDefaults sets what a table may leave out.
func (a *Analysis) SetDefaults() {
	a.Enabled = true
	a.Selection = "all"
}

const (
	usualSamples = 40
	// MaxSamples limits the samples per trial of an analysis.
	MaxSamples = 400
)

// samples returns the ticks after which an analysis samples: the end of every
// interval up to the end of the stimulus. One is the last before the label.
func (a *Analysis) samples(p *presenter) sim.Schedule {
	step := sim.Tick(1)
	for _, layer := range p.Readout {
		step = max(step, layer.Period)
	}
	interval := step
	for interval < p.offset && (p.offset/interval > usualSamples || p.cue%interval != 0 && interval < p.cue/4) {
		interval += step
	}
	interval = min(p.TicksOr(a.Interval, interval), p.offset-p.cue)
	return sim.Periods(p.cue%interval, p.offset, interval)
}

// check compares the table with the trial and the data.
func (a *Analysis) check(p *presenter, set *data.Set) error {
	n := a.samples(p).Len()
	if n > MaxSamples && (a.Enabled || a.Track) {
		return sim.Refuse("analysis.interval", "gives %d samples per trial (want at most %d)", n, MaxSamples)
	}
	_, err := set.ClassesOf(a.Classes)
	return under("analysis.classes", err)
}
