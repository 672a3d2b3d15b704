// Package sequences holds the kinds of [sequence.NAME] table. A sequence is an
// ordered list of trials, each with a stimulus and an expectation of it.
package sequences

import (
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
)

// Sequence is a [sequence.NAME] table: trials in an order, each of which starts
// from the state that the last one left. A stage trains on it, or
// responses.sequences plays it at every probe.
type Sequence struct {
	Paradigm
	// The [stimuli.NAME] table from which stimuli are drawn. Default: [data].
	Stimuli string `toml:"stimuli" names:"stimuli" is:"optional"`
	// How many different stimuli stand for each class. With 1, a standard is the
	// very same stimulus each time. Default: all that the data has.
	Exemplars *int `toml:"exemplars" range:"[1,)"`
	// Start each trial from rest instead.
	Reset bool `toml:"reset"`
}

// Paradigm is a way to order trials: the table's kind.
type Paradigm interface {
	// Plan checks the paradigm against the classes of the data.
	Plan(classes Classes) (*Plan, error)
}

// Classes are those of a data set.
type Classes struct {
	Count int
	// Find returns the number of a class, given its name.
	Find func(name string) (int, error)
}

// Plan is a paradigm that is ready to be drawn. It has independent blocks, each
// of which starts from rest, so that they can run side by side.
type Plan struct {
	Blocks int
	// Length counts the trials of a block.
	Length func(block int) int
	// Conditions lists those that trials can have, and Shown the classes that can be stimuli.
	Conditions []string
	Shown      []int
	// Rarity is the share of trials that show a deviant, or the class of a control. It is zero if not known.
	Rarity float64
	// Draw returns the trials of one block. All chance must come from the key.
	Draw func(block int, key sim.Key) []Trial
	// SHA256 is the hash of the file that the plan rests on, if any.
	SHA256 []byte
}

// MaxTrials limits the trials of all blocks of a sequence.
const MaxTrials = 1_000_000

// None stands for a blank in place of a stimulus, or for no expectation.
const None = -1

// Trial is one step of a sequence.
type Trial struct {
	// Stimulus is the class that is shown, and Expectation the one on the label input.
	Stimulus, Expectation int
	// Eta is what a modulator of the kind "mismatch" broadcasts.
	Eta float32
	// Condition groups trials for their responses. Those without one are not measured.
	Condition string
}

// Mismatch returns 1 if something is expected and does not come, and otherwise 0.
func (t Trial) Mismatch() float32 {
	if t.Expectation == None || t.Expectation == t.Stimulus {
		return 0
	}
	return 1
}

// expect sets each trial's expectation by a rule, and its η to the mismatch
// that follows. Under any other rule, it keeps the expectations as they are.
func expect(rule string, trials []Trial) {
	previous := None
	for i := range trials {
		t := &trials[i]
		switch rule {
		case "previous":
			t.Expectation = previous
		case "stimulus":
			t.Expectation = t.Stimulus
		case "none":
			t.Expectation = None
		}
		t.Eta = t.Mismatch()
		previous = t.Stimulus
	}
}

// numbers returns the classes that a key lists, or all if it lists none.
func (c Classes) numbers(key string, listed []data.Class) (numbers []int, err error) {
	seen := map[int]bool{}
	for _, name := range listed {
		class, err := c.Find(string(name))
		if err != nil {
			return nil, sim.Refuse(key, "%v", err)
		}
		if seen[class] {
			return nil, sim.Refuse(key, "has %q twice", name)
		}
		seen[class] = true
		numbers = append(numbers, class)
	}
	if len(listed) > 0 {
		return numbers, nil
	}
	for class := range c.Count {
		numbers = append(numbers, class)
	}
	return numbers, nil
}
