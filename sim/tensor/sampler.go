package tensor

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Sampler draws counts of one distribution, by inverting it at a resolution of
// 2^-32. A draw takes time in proportion to the largest possible count.
type Sampler struct {
	limits []int32 // a count is the number of these that a random int32 exceeds
}

// NewPoisson prepares for Poisson counts with a mean of zero or more.
func NewPoisson(mean float64) *Sampler {
	if mean == 0 {
		return NewBernoulli(0)
	}
	return newSampler(distuv.Poisson{Lambda: mean}.CDF)
}

// NewBernoulli prepares for counts that are 1 by some chance, and otherwise 0.
func NewBernoulli(chance float64) *Sampler { return newSampler(distuv.Bernoulli{P: chance}.CDF) }

func newSampler(cumulative func(count float64) float64) *Sampler {
	p := new(Sampler)
	for count := 0.0; ; count++ {
		limit := max(math.Round(cumulative(count)*(1<<32))-1, 0) + math.MinInt32
		p.limits = append(p.limits, int32(limit))
		if limit == math.MaxInt32 {
			return p
		}
	}
}

// Draw sets counts, each from a hash of the key and its own number, which
// counts from first. It lists the numbers of those that are not zero, and
// returns how many. The list needs room for all.
func (p *Sampler) Draw(list []int32, counts []float32, key uint64, first int) int {
	return active.sample(list[:len(counts)], counts, p.limits, uint32(key), uint32(key>>32), int32(first), true)
}

func sampleGo(list []int32, counts []float32, limits []int32, key0, key1 uint32, first int32, _ bool) (n int) {
	for i := range counts {
		number, count := first+int32(i), 0
		for x := int32(scramble(scramble(uint32(number)+key0) ^ key1)); x > limits[count]; {
			count++
		}
		counts[i] = float32(count)
		if count > 0 {
			list[n] = number
			n++
		}
	}
	return n
}

// scramble is a multiply-xorshift permutation with low bias, with constants
// from the public-domain search "hash prospector".
func scramble(x uint32) uint32 {
	x = (x ^ x>>16) * 0x21f0aaad
	x = (x ^ x>>15) * 0x735a2d97
	return x ^ x>>15
}
