package experiment

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"unsafe"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/sequences"
	"github.com/etasim/etasim/sim"
)

// sequence is a [sequence.NAME] table with its stimuli. A pass through it runs its
// blocks in groups, side by side, and a batch is one trial of each block of a group.
// What a block holds follows from its number and the key of the pass, so it
// does not depend on the blocks beside it.
type sequence struct {
	*sequences.Plan
	name  string
	reset bool
	split data.Split
	// exemplars has the rows of the split that stand for each class.
	exemplars map[int][]int

	groups          []group
	widest          int
	batches, trials int64 // of a pass

	// The batch under way.
	key      sim.Key
	group    *group
	drawn    [][]sequences.Trial // the group's blocks
	position int
	stimuli  []int
}

// group is blocks of one length that run side by side.
type group struct {
	blocks []int
	length int
	// These count what comes before it in a pass.
	batches, trials int64
}

// newSequence plans a sequence of which at most so many blocks run side by side.
func newSequence(d *Description, m *materials, name string, purpose use, width int) (*sequence, error) {
	table := d.Sequence[name]
	split, err := m.rows(d, table.Stimuli, purpose)
	if err != nil {
		return nil, err
	}
	s := &sequence{name: name, reset: table.Reset, split: split}
	s.Plan, err = m.plan(name, table)
	if err == nil {
		err = s.formGroups(width)
	}
	if err == nil {
		err = s.chooseExemplars(table.Exemplars, sim.Seed(d.Seed).With("exemplars"), m.data)
	}
	return s, under(schema.Key("sequence", name), err)
}

func (s *sequence) formGroups(width int) error {
	var blocks []int
	for block := range s.Blocks {
		s.trials += int64(s.Length(block))
		if s.trials > sequences.MaxTrials {
			return fmt.Errorf("is over the limit of %d trials in all its blocks", sequences.MaxTrials)
		}
		blocks = append(blocks, block)
	}
	slices.SortStableFunc(blocks, func(a, b int) int { return cmp.Compare(s.Length(a), s.Length(b)) })

	var trials int64
	for len(blocks) > 0 {
		length := s.Length(blocks[0])
		alike := sort.Search(min(len(blocks), width), func(i int) bool { return s.Length(blocks[i]) > length })
		s.groups = append(s.groups, group{blocks: blocks[:alike], length: length, batches: s.batches, trials: trials})
		s.widest = max(s.widest, alike)
		s.batches += int64(length)
		trials += int64(length * alike)
		blocks = blocks[alike:]
	}
	return nil
}

// chooseExemplars takes the same rows for all sequences of a seed, so that they can be compared.
func (s *sequence) chooseExemplars(limit *int, key sim.Key, set *data.Set) error {
	s.exemplars = map[int][]int{}
	for row := range s.split.Len() {
		class := s.split.Label(row)
		s.exemplars[class] = append(s.exemplars[class], row)
	}
	for _, class := range s.Shown {
		rows := s.exemplars[class]
		wanted := *cmp.Or(limit, new(1))
		if len(rows) < wanted {
			return fmt.Errorf("needs %d or more stimuli of the class %q, and the rows that it draws from have %d", wanted, set.ClassName(class), len(rows))
		}
		if limit != nil {
			key.At(int64(class)).Rand().Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			s.exemplars[class] = rows[:*limit]
		}
	}
	return nil
}

// groupOf returns the group to which a batch of a pass belongs.
func (s *sequence) groupOf(batch int64) *group {
	after := sort.Search(len(s.groups), func(i int) bool { return s.groups[i].batches > batch })
	return &s.groups[after-1]
}

// trialsBefore counts the trials in the first so many batches of a pass.
func (s *sequence) trialsBefore(batch int64) int64 {
	g := s.groupOf(batch)
	return g.trials + (batch-g.batches)*int64(len(g.blocks))
}

// moveTo makes a batch the one under way, in the pass that a key draws.
func (s *sequence) moveTo(key sim.Key, batch int64) {
	g := s.groupOf(batch)
	if g != s.group || key != s.key {
		s.key = key
		s.group = g
		s.drawn = s.drawn[:0]
		for _, block := range g.blocks {
			s.drawn = append(s.drawn, s.Draw(block, key.With("order").At(int64(block))))
		}
	}
	s.position = int(batch - g.batches)
	s.stimuli = s.stimuli[:0]
	choice := key.With("exemplar")
	for row, block := range g.blocks {
		stimulus := data.Blank
		if class := s.trial(row).Stimulus; class != sequences.None {
			rows := s.exemplars[class]
			stimulus = rows[choice.At(int64(block)).At(int64(s.position)).Below(len(rows))]
		}
		s.stimuli = append(s.stimuli, stimulus)
	}
}

// trial returns one of the batch under way.
func (s *sequence) trial(row int) sequences.Trial { return s.drawn[row][s.position] }

// expectations sets the labels of the batch under way.
func (s *sequence) expectations(labels []int) {
	for row := range labels {
		labels[row] = s.trial(row).Expectation
	}
}

// bytes bounds the memory of the exemplars and of the blocks that have been drawn.
func (s *sequence) bytes() int64 {
	return 16*int64(s.split.Len()) + s.trials*int64(unsafe.Sizeof(sequences.Trial{}))
}
