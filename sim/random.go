package sim

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
)

// Key names a stream of random numbers by where it is used: the seed, narrowed
// by component, purpose, trial and tick. There is no generator state to save,
// and one use of randomness never shifts another.
type Key uint64

// Seed returns the key from which all others of a run derive.
func Seed(seed int64) Key { return Key(0).At(seed) }

// With narrows a key by a name.
func (k Key) With(name string) Key {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return k.At(int64(hash.Sum64()))
}

// At narrows a key by a number. It is output n of the generator SplitMix64
// (Steele, Lea and Flood 2014), started at k.
func (k Key) At(n int64) Key {
	k += Key(n+1) * 0x9e3779b97f4a7c15
	k = (k ^ k>>30) * 0xbf58476d1ce4e5b9
	k = (k ^ k>>27) * 0x94d049bb133111eb
	return k ^ k>>31
}

// Uniform returns the key's number in [0, 1).
func (k Key) Uniform() float64 { return float64(k>>11) / (1 << 53) }

// Normal returns the key's number from the standard normal distribution.
func (k Key) Normal() float64 {
	open := k.Uniform()*2 - 1 + 0x1p-53 // within (-1, 1)
	return math.Sqrt2 * math.Erfinv(open)
}

// Below returns the key's whole number in [0, n).
func (k Key) Below(n int) int { return int(k.Uniform() * float64(n)) }

// Rand returns a generator that starts from the key. It may allocate.
func (k Key) Rand() *rand.Rand { return rand.New(rand.NewPCG(uint64(k), uint64(k.At(0)))) }
