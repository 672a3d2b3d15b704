package experiment

import (
	"slices"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// Responses is the [responses] table. After the test, and at every probe, a copy
// of the network that does not learn is shown some sequences of held-out stimuli.
// Its responses are measured by condition, layer and neuron.
type Responses struct {
	// The [sequence.NAME] tables to play. Conditions of one name are pooled. An empty list plays none.
	Sequences []string `toml:"sequences" names:"sequence" is:"one-or-many"`
	// Start and end of the time, from the start of the trial, over which a
	// response is averaged. Default: that of trial.readout.
	Window *[2]sim.Duration `toml:"window"`
	// Pairs of conditions to compare, by a name of your choice, besides the usual ones.
	Contrasts map[string][2]string `toml:"contrasts"`
	// The share of the neurons found in a layer that may be found by chance.
	FalseDiscoveryRate float64 `toml:"false_discovery_rate" range:"[0.001,0.5]"`
}

// SetDefaults sets what a table may leave out.
func (r *Responses) SetDefaults() { *r = Responses{FalseDiscoveryRate: 0.05} }

// Validate checks that the table says what to play.
func (r *Responses) Validate() error {
	if r.Sequences == nil {
		return sim.Refuse("sequences", "is missing; list the [sequence.NAME] tables to play")
	}
	return nil
}

// PlaysSequences reports whether tests and probes are followed by a playback.
func (d *Description) PlaysSequences() bool {
	return d.Responses != nil && len(d.Responses.Sequences) > 0
}

// Playback holds a network's responses to sequences.
type Playback struct {
	Conditions []string
	Contrasts  []Contrast
	// Trials are those that have a condition.
	Trials []MeasuredTrial
	// Times are those of the samples, in milliseconds from the start of a trial.
	Times  []float64
	Layers []LayerResponses
}

// MeasuredTrial is a trial of a [Playback].
type MeasuredTrial struct {
	Condition string
	// Class is that of the stimulus, or data.Blank.
	Class int
}

// LayerResponses are those of a population whose surprise chooses a label.
type LayerResponses struct {
	Name string
	// Activity has a row for each trial, with each neuron's mean over the window.
	Activity *tensor.Matrix
	// Courses has, for each condition and time, the mean over trials of the root
	// mean square of activity.
	Courses map[string][]float64
}

// Contrast compares the responses in a first condition with those in a second.
type Contrast struct{ Name, First, Second string }

// usualContrasts are measured wherever the sequences have both conditions. Of
// several with one name, it is the first.
var usualContrasts = []Contrast{
	{"oddball", "deviant", "standard"},
	{"deviance", "deviant", "control"},
	{"adaptation", "control", "standard"},
	{"omission", "omission", "blank"},
	{"absence", "omission", "present"},
	{"absence", "omission", "expected"},
	{"absence", "omission", "standard"},
	{"local", "frequent-xy", "frequent-xx"},
	{"global", "rare-xx", "frequent-xx"},
	{"mismatch", "unexpected", "expected"},
}

// contrastsAmong returns the usual contrasts that some conditions allow, and then the table's own.
func (r *Responses) contrastsAmong(conditions []string) (contrasts []Contrast, err error) {
	own := networks.Names(r.Contrasts)
	for _, c := range usualContrasts {
		first, hasFirst := schema.Match(c.First, conditions)
		second, hasSecond := schema.Match(c.Second, conditions)
		taken := slices.Contains(own, c.Name) || slices.ContainsFunc(contrasts, func(earlier Contrast) bool { return earlier.Name == c.Name })
		if hasFirst && hasSecond && !taken {
			contrasts = append(contrasts, Contrast{c.Name, first, second})
		}
	}
	var problems sim.Problems
	for _, name := range own {
		key := schema.Key("responses", "contrasts", name)
		if !fileName.MatchString(name) {
			problems.Add(key, "goes into tables, so use letters, digits, _ and -")
		}
		pair := r.Contrasts[name]
		for i, given := range pair {
			var known bool
			pair[i], known = schema.Match(given, conditions)
			if !known {
				problems.Include(key, schema.Unknown("condition", given, conditions))
			}
		}
		if pair[0] != "" && pair[0] == pair[1] {
			problems.Add(key, "compares %q with itself", pair[0])
		}
		contrasts = append(contrasts, Contrast{name, pair[0], pair[1]})
	}
	return contrasts, problems.Err()
}
