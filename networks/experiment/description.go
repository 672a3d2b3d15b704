// Package experiment trains and tests networks. It is what the command line
// calls, and what a Go program calls to do the same.
//
// [Load] reads a [Description] from TOML, or a program fills one in. [New]
// checks it and plans the run without allocating it. The experiment's [Task]
// then advances one step at a time.
package experiment

import (
	"iter"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/sequences"
	"github.com/etasim/etasim/recorders"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// Description is a whole experiment: one TOML file.
type Description struct {
	// A title for the run. Default: the name of the preset or file.
	Name string `toml:"name"`
	// Keys all randomness.
	Seed int64 `toml:"seed"`
	// The length of a tick.
	Dt units.Time `toml:"dt" range:"(0,)"`
	// How long to simulate a network that has no [data].
	Duration *sim.Duration `toml:"duration" range:"(0,)"`

	Data *data.Data `toml:"data"`
	networks.Description
	Trial *Trial `toml:"trial"`
	Train *Train `toml:"train"`

	Input  map[string]*Input  `toml:"input"`
	Output map[string]*Output `toml:"output"`

	Stimuli   map[string]*Stimuli            `toml:"stimuli"`
	Sequence  map[string]*sequences.Sequence `toml:"sequence"`
	Responses *Responses                     `toml:"responses"`

	Stage    map[string]*Stage `toml:"stage"`
	Protocol *Protocol         `toml:"protocol"`
	Arm      map[string]*Arm   `toml:"arm"`

	Record   map[string]*recorders.Recorder `toml:"record"`
	Sweep    *Sweep                         `toml:"sweep"`
	Analysis Analysis                       `toml:"analysis"`

	origin schema.Document
	retest bool // set by Retest
	// keptDisruptions are those that a retest has taken over from its run unasked.
	keptDisruptions []string
}

// NewDescription returns a description with defaults, and no network.
func NewDescription() *Description {
	d := &Description{Seed: 1, Dt: 1, Analysis: *sim.Defaults[Analysis]()}
	d.Network.Shorthand = new(networks.Custom)
	return d
}

// Trial is the [trial] table: what a network is shown, and when.
type Trial struct {
	// Time for which the stimulus is shown with a uniform label.
	Presentation sim.Duration `toml:"presentation"`
	// The damping of rate units during that time.
	PresentationDamping float64 `toml:"presentation_damping" range:"(0,1]"`
	// Time for which the stimulus is then shown with one label.
	Processing sim.Duration `toml:"processing" range:"(0,)" is:"required"`
	// Time after that without stimulus or label, in which a late η can arrive.
	Gap sim.Duration `toml:"gap"`
	// Start and end of the time, from the label's onset, over which surprise is
	// averaged to choose a label. Default: all of processing.
	Readout *[2]sim.Duration `toml:"readout"`
	// How a wrong label is chosen: at random, by how likely it looks, or from the data.
	Negatives string `toml:"negatives" choices:"uniform hard given"`
}

// SetDefaults sets what a table may leave out.
func (t *Trial) SetDefaults() { *t = Trial{PresentationDamping: 1, Negatives: "uniform"} }

// Validate checks the keys against one another.
func (t *Trial) Validate() error {
	window := t.readout()
	latest := t.Processing + t.Gap
	if window[0] >= window[1] || window[1] > latest*(1+1e-12) {
		return sim.Refuse("readout", "want a start and a later end, at most %v after the label's onset", latest)
	}
	return nil
}

func (t *Trial) readout() [2]sim.Duration {
	if t.Readout == nil {
		return [2]sim.Duration{0, t.Processing}
	}
	return *t.Readout
}

// Train is the [train] table.
type Train struct {
	// Passes over the training data. With zero, the network is only tested.
	Epochs float64 `toml:"epochs" range:"[0,1000000]"`
	// Stimuli that run side by side, each with its true label and a wrong one.
	Batch int `toml:"batch" range:"[1,1000000]"`
	// The share of each readout layer that gets no drive in a training trial,
	// drawn anew for each stimulus. Tests use every neuron.
	Dropout float64 `toml:"dropout" range:"[0,1)"`
	// Epochs between scores on the validation rows.
	ValidateEvery float64 `toml:"validate_every" range:"(0,)"`
	// The [stage.NAME] tables to run, in order. Default: one stage, with paired
	// trials of all classes.
	Stages []string `toml:"stages" names:"stage" is:"one-or-many"`
}

// SetDefaults sets what a table may leave out.
func (t *Train) SetDefaults() { *t = Train{Epochs: 1, Batch: 100, ValidateEvery: 1} }

// TOML returns the description with every default written out.
func (d *Description) TOML() string { return schema.Encode(d) }

// Keys yields every dotted key with its value, as TOML has them.
func (d *Description) Keys() iter.Seq2[string, string] { return schema.Flatten(d) }
