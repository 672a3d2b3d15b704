package sequences

import (
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
)

func init() {
	sim.Register("local-global", func() Paradigm {
		return &LocalGlobal{Length: 5, Share: 0.2, Expectation: "standard", Blocks: 20, Patterns: 10, Habituation: 2}
	})
}

// LocalGlobal shows short patterns with a blank trial after each (Bekinschtein et
// al. 2009). A pattern repeats x, and ends on x or on y. In each block one of the
// two endings is frequent. Four blocks running cover both endings with both
// classes. Only endings are measured, in the conditions frequent-xx,
// frequent-xy, rare-xx and rare-xy.
type LocalGlobal struct {
	// The x and the y of the first block.
	Classes [2]data.Class `toml:"classes" is:"required"`
	// Stimuli in a pattern.
	Length int `toml:"length" range:"[2,1000]"`
	// The share of patterns with the rare ending. No two follow one another.
	Share float64 `toml:"share" range:"(0,0.5]"`
	// What the label input expects: the block's frequent pattern, the previous
	// stimulus, the stimulus that does come, or nothing.
	Expectation string `toml:"expectation" choices:"standard previous stimulus none"`
	// Independent blocks. Each starts from rest, with an order of its own.
	Blocks int `toml:"blocks" range:"[1,1000000]"`
	// Patterns in a block, after its habituation.
	Patterns int `toml:"patterns" range:"[1,100000]"`
	// Frequent patterns before those, which are not measured.
	Habituation int `toml:"habituation" range:"[0,100000]"`
}

// Plan implements [Paradigm].
func (l *LocalGlobal) Plan(classes Classes) (*Plan, error) {
	pair, err := classes.numbers("classes", l.Classes[:])
	if err != nil {
		return nil, err
	}
	rare, err := countRare(l.Share, l.Patterns, 1)
	if err != nil {
		return nil, err
	}
	period := l.Length + 1
	design := Design{Blocks: l.Blocks, Trials: l.Patterns * period, Habituation: l.Habituation * period}
	conditions := []string{"frequent-xx", "frequent-xy", "rare-xx", "rare-xy"}
	return design.plan(pair, conditions, func(trials []Trial, block int, key sim.Key) {
		x := pair[block/2%2]
		y := pair[1-block/2%2]
		usual := Trial{Stimulus: x, Expectation: x, Condition: "frequent-xx"}
		odd := Trial{Stimulus: y, Expectation: x, Condition: "rare-xy"}
		if block%2 == 1 {
			usual = Trial{Stimulus: y, Expectation: y, Condition: "frequent-xy"}
			odd = Trial{Stimulus: x, Expectation: y, Condition: "rare-xx"}
		}
		repeat(trials, x, "")
		for ending := l.Length - 1; ending < len(trials); ending += period {
			trials[ending] = usual
			trials[ending+1] = Trial{Stimulus: None, Expectation: None}
		}
		for _, pattern := range drawRare(rare, l.Patterns, key) {
			trials[(l.Habituation+pattern)*period+l.Length-1] = odd
		}
		expect(l.Expectation, trials)
	}), nil
}
