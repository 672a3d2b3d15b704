package responses

import (
	"cmp"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// shuffler deals the trials of each class out to the two conditions anew. Unlike
// a t test, that stays exact for neurons that are silent in most trials.
type shuffler struct {
	classes []shuffledClass
	sum     []float32
	key     sim.Key
	// observed has each neuron's difference, and reached how many of the
	// shuffles have given one as large, either way.
	observed []float32
	reached  []int
	shuffles int
}

// shuffledClass has a row for each trial, centred and scaled so that the class's
// part of the difference is the sum of the first so many.
type shuffledClass struct {
	rows  [][]float32
	dealt int
}

func newShuffler(activity *tensor.Matrix, c comparison, key sim.Key) *shuffler {
	s := &shuffler{sum: make([]float32, activity.Cols), reached: make([]int, activity.Cols), key: key}
	for class, fewer := range c.first {
		more := c.second[class]
		scale := 1/float64(len(fewer)) + 1/float64(len(more))
		if len(fewer) > len(more) {
			fewer, more = more, fewer
			scale = -scale
		}
		trials := slices.Concat(fewer, more)
		means := neuronMeans(activity, [][]int{trials})
		shuffled := shuffledClass{dealt: len(fewer)}
		for _, trial := range trials {
			row := make([]float32, activity.Cols)
			for neuron, value := range activity.Row(trial) {
				row[neuron] = float32(scale * (float64(value) - means[neuron]))
			}
			shuffled.rows = append(shuffled.rows, row)
		}
		s.classes = append(s.classes, shuffled)
	}
	s.observed = slices.Clone(s.differences())
	return s
}

// differences returns each neuron's, as the trials are now dealt. It is valid until the next call.
func (s *shuffler) differences() []float32 {
	clear(s.sum)
	for _, class := range s.classes {
		for _, row := range class.rows[:class.dealt] {
			tensor.Axpy(s.sum, row, 1)
		}
	}
	return s.sum
}

// shuffle is a partial Fisher-Yates shuffle of each class.
func (s *shuffler) shuffle(key sim.Key) {
	for c, class := range s.classes {
		key := key.At(int64(c))
		for i := range class.dealt {
			j := i + key.At(int64(i)).Below(len(class.rows)-i)
			class.rows[i], class.rows[j] = class.rows[j], class.rows[i]
		}
	}
}

const (
	shufflesAtOnce = 1000
	maxShuffles    = 200_000
	// tie is the share of a difference within which rounding may have moved an equal one.
	tie = 1e-4
)

// shuffleTo goes on until there have been so many shuffles.
func (s *shuffler) shuffleTo(total int) {
	for ; s.shuffles < total; s.shuffles++ {
		s.shuffle(s.key.At(int64(s.shuffles)))
		for neuron, difference := range s.differences() {
			observed := s.observed[neuron] * (1 - tie)
			if difference*difference >= observed*observed {
				s.reached[neuron]++
			}
		}
	}
}

// settle returns each neuron's largest two-sided p value among some tests. With
// onlyHigher, it is 1 for a neuron that is not higher in them all. It shuffles on
// for as long as more shuffles might let a neuron be found at a false discovery rate.
func settle(tests []*shuffler, rate float64, onlyHigher bool) []float64 {
	p := make([]float64, len(tests[0].reached))
	for total := shufflesAtOnce; ; total += shufflesAtOnce {
		clear(p)
		surpassed := make([]bool, len(p))
		for _, test := range tests {
			test.shuffleTo(total)
			for neuron, reached := range test.reached {
				if onlyHigher && test.observed[neuron] <= 0 {
					reached = test.shuffles
				}
				p[neuron] = max(p[neuron], float64(reached+1)/float64(test.shuffles+1))
				surpassed[neuron] = surpassed[neuron] || reached > 0
			}
		}
		hopeful := slices.Index(surpassed, false)
		if hopeful < 0 || adjust(p)[hopeful] <= rate || total == maxShuffles {
			return p
		}
	}
}

// adjust returns the adjusted p values of Benjamini and Hochberg (1995).
func adjust(p []float64) []float64 {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	q := make([]float64, len(p))
	least := 1.0
	for rank, i := range slices.Backward(order) {
		least = min(least, p[i]*float64(len(p))/float64(rank+1))
		q[i] = least
	}
	return q
}
