package sequences

import (
	"math"
	"slices"

	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
)

func init() {
	usual := Design{Blocks: 20, Trials: 50, Habituation: 5}
	sim.Register("oddball", func() Paradigm { return &Oddball{Design: usual, Share: 0.1, Swap: true, Expectation: "standard"} })
	sim.Register("many-standards", func() Paradigm { return &ManyStandards{Design: usual, Expectation: "none"} })
	sim.Register("omission", func() Paradigm { return &Omission{Design: usual, Share: 0.1, Expectation: "standard"} })
	sim.Register("mismatch", func() Paradigm { return &Mismatch{Design: Design{Blocks: 20, Trials: 50}, Share: 0.5} })
}

// Design holds the keys that give a paradigm its size.
type Design struct {
	// Independent blocks. Each starts from rest, with an order of its own.
	Blocks int `toml:"blocks" range:"[1,1000000]"`
	// Trials in a block, after its habituation.
	Trials int `toml:"trials" range:"[1,1000000]"`
	// Trials before those, which hold nothing rare and are not measured.
	Habituation int `toml:"habituation" range:"[0,1000000]"`
}

func (d Design) length() int { return d.Habituation + d.Trials }

// plan returns a plan in which draw fills in the trials of a block.
func (d Design) plan(shown []int, conditions []string, draw func(trials []Trial, block int, key sim.Key)) *Plan {
	return &Plan{
		Blocks:     d.Blocks,
		Length:     func(int) int { return d.length() },
		Conditions: conditions,
		Shown:      shown,
		Draw: func(block int, key sim.Key) []Trial {
			trials := make([]Trial, d.length())
			draw(trials, block, key)
			for i := range d.Habituation {
				trials[i].Condition = ""
			}
			return trials
		},
	}
}

// countRare returns how many of n places a share makes rare, for so many kinds
// of rare event. No two may be neighbours.
func countRare(share float64, n, kinds int) (int, error) {
	count := int(math.Round(share * float64(n)))
	if count == 0 || 2*count*kinds > n {
		return 0, sim.Refuse("share", "%g of %d is %d; want from 1 to %d, so that a usual one comes before each rare one", share, n, count, n/2/kinds)
	}
	return count, nil
}

// drawRare returns so many of n places in a random order. Each follows a place
// that is not among them, and all such choices are equally likely.
func drawRare(count, n int, key sim.Key) []int {
	// A rare place and the one before it make one item, of n - count items in all.
	places := key.With("places").Rand().Perm(n - count)[:count]
	ascending := slices.Sorted(slices.Values(places))
	for i, item := range places {
		earlier, _ := slices.BinarySearch(ascending, item)
		places[i] = item + earlier + 1
	}
	return places
}

// Oddball repeats a standard, and now and then shows a deviant. Every second
// block swaps the two, so that each class is measured in both roles. Its
// conditions are standard and deviant. The trial after a deviant has none.
type Oddball struct {
	// The standard and the deviant of the first block.
	Classes [2]data.Class `toml:"classes" is:"required"`
	// The share of deviants. No two follow one another.
	Share float64 `toml:"share" range:"(0,0.5]"`
	// Whether every second block swaps the standard and the deviant.
	Swap bool `toml:"swap"`
	// What the label input expects: the block's standard, the previous stimulus,
	// the stimulus that does come, or nothing.
	Expectation string `toml:"expectation" choices:"standard previous stimulus none"`
	Design
}

// Plan implements [Paradigm].
func (o *Oddball) Plan(classes Classes) (*Plan, error) {
	pair, err := classes.numbers("classes", o.Classes[:])
	if err != nil {
		return nil, err
	}
	deviants, err := countRare(o.Share, o.Trials, 1)
	if err != nil {
		return nil, err
	}
	plan := o.plan(pair, []string{"standard", "deviant"}, func(trials []Trial, block int, key sim.Key) {
		standard, deviant := pair[0], pair[1]
		if o.Swap && block%2 == 1 {
			standard, deviant = deviant, standard
		}
		repeat(trials, standard, "standard")
		for _, place := range drawRare(deviants, o.Trials, key) {
			interrupt(trials, o.Habituation+place, Trial{Stimulus: deviant, Expectation: standard, Condition: "deviant"})
		}
		expect(o.Expectation, trials)
	})
	plan.Rarity = o.Share
	return plan, nil
}

// repeat makes every trial show one class, as expected.
func repeat(trials []Trial, class int, condition string) {
	for i := range trials {
		trials[i] = Trial{Stimulus: class, Expectation: class, Condition: condition}
	}
}

// interrupt puts a rare trial in a place. The next one still feels it, and is not measured.
func interrupt(trials []Trial, place int, rare Trial) {
	trials[place] = rare
	if place+1 < len(trials) {
		trials[place+1].Condition = ""
	}
}

// ManyStandards is the oddball's control (Schröger and Wolff 1996; Harms et al.
// 2014). Many classes come in a random order, never one twice running. Each is
// then as rare as a deviant, and as little adapted, but breaks no rule. Its
// condition is control.
type ManyStandards struct {
	// The classes that are shown. Ten match an oddball's share of 0.1. Default: all.
	Classes []data.Class `toml:"classes"`
	// Those that are measured: the oddball's two. Default: all that are shown.
	Measured []data.Class `toml:"measured" is:"one-or-many"`
	// What the label input expects: nothing, as there is no standard, or else
	// the previous stimulus, or the stimulus that does come.
	Expectation string `toml:"expectation" choices:"none previous stimulus"`
	Design
}

// Plan implements [Paradigm].
func (m *ManyStandards) Plan(classes Classes) (*Plan, error) {
	shown, err := classes.numbers("classes", m.Classes)
	if err != nil {
		return nil, err
	}
	if len(shown) < 3 {
		return nil, sim.Refuse("classes", "needs at least three, since two would only alternate")
	}
	measured, err := classes.numbers("measured", m.Measured)
	if err != nil {
		return nil, err
	}
	for i, name := range m.Measured {
		if !slices.Contains(shown, measured[i]) {
			return nil, sim.Refuse("measured", "has %q, which is not among the classes that are shown", name)
		}
	}
	plan := m.plan(shown, []string{"control"}, func(trials []Trial, _ int, key sim.Key) {
		at := key.With("first").Below(len(shown))
		for i := range trials {
			at = drawOther(at, len(shown), key.At(int64(i)))
			trials[i].Stimulus = shown[at]
			if slices.Contains(measured, shown[at]) {
				trials[i].Condition = "control"
			}
		}
		expect(m.Expectation, trials)
	})
	plan.Rarity = 1 / float64(len(shown))
	return plan, nil
}

// drawOther draws any number below n but one.
func drawOther(excluded, n int, key sim.Key) int { return (excluded + 1 + key.Below(n-1)) % n }

// Omission repeats a standard, and now and then leaves it out. As often, it
// leaves out the expectation as well, which gives a baseline with the same
// history. Its conditions are present, omission and blank.
type Omission struct {
	// The standard of each block, in turn.
	Classes []data.Class `toml:"classes" is:"required one-or-many"`
	// The share of omissions, and again of blanks. No two follow one another.
	Share float64 `toml:"share" range:"(0,0.25]"`
	// What the label input expects, but in a blank: the block's standard, the
	// previous stimulus, or nothing.
	Expectation string `toml:"expectation" choices:"standard previous none"`
	Design
}

// Plan implements [Paradigm].
func (o *Omission) Plan(classes Classes) (*Plan, error) {
	standards, err := classes.numbers("classes", o.Classes)
	if err != nil {
		return nil, err
	}
	omissions, err := countRare(o.Share, o.Trials, 2)
	if err != nil {
		return nil, err
	}
	return o.plan(standards, []string{"present", "omission", "blank"}, func(trials []Trial, block int, key sim.Key) {
		standard := standards[block%len(standards)]
		repeat(trials, standard, "present")
		places := drawRare(2*omissions, o.Trials, key)
		for _, place := range places {
			interrupt(trials, o.Habituation+place, Trial{Stimulus: None, Expectation: standard, Condition: "omission"})
		}
		expect(o.Expectation, trials)
		for _, place := range places[:omissions] {
			trials[o.Habituation+place] = Trial{Stimulus: None, Expectation: None, Condition: "blank"}
		}
	}), nil
}

// Mismatch shows classes at random, each with its true label or by chance a
// wrong one, as training does. Its conditions are expected and unexpected.
type Mismatch struct {
	// The classes that are shown, and from which wrong labels are drawn. Default: all.
	Classes []data.Class `toml:"classes"`
	// The chance of a wrong label.
	Share float64 `toml:"share" range:"[0,1]"`
	Design
}

// Plan implements [Paradigm].
func (m *Mismatch) Plan(classes Classes) (*Plan, error) {
	shown, err := classes.numbers("classes", m.Classes)
	if err != nil {
		return nil, err
	}
	if len(shown) < 2 {
		return nil, sim.Refuse("classes", "needs at least two, so that a label can be wrong")
	}
	return m.plan(shown, []string{"expected", "unexpected"}, func(trials []Trial, _ int, key sim.Key) {
		for i := range trials {
			key := key.At(int64(i))
			at := key.With("stimulus").Below(len(shown))
			trials[i] = Trial{Stimulus: shown[at], Expectation: shown[at], Condition: "expected"}
			if i >= m.Habituation && key.With("wrong").Uniform() < m.Share {
				trials[i].Expectation = shown[drawOther(at, len(shown), key.With("label"))]
				trials[i].Condition = "unexpected"
			}
		}
		expect("given", trials)
	}), nil
}
