package neurons

import "github.com/etasim/etasim/sim/tensor"

// Transfer holds the keys of a transfer function φ.
type Transfer struct {
	// φ.
	Function string `toml:"transfer" choices:"leaky-relu relu sigmoid linear"`
	// The slope of the leaky ReLU below zero.
	Leak float64 `toml:"leak" range:"[0,1]" needs:"transfer=leaky-relu"`
}

// below returns the slope below zero of a function that is linear on each side.
func (t *Transfer) below() float32 {
	switch t.Function {
	case "relu":
		return 0
	case "linear":
		return 1
	}
	return float32(t.Leak)
}

// blend sets dst to keep·old + gain·φ(u).
func (t *Transfer) blend(dst, old, u []float32, keep, gain float32) {
	if t.Function != "sigmoid" {
		tensor.Leaky(dst, old, u, keep, gain, gain*t.below())
		return
	}
	tensor.Sigmoid(dst, u)
	tensor.Leaky(dst, old, dst, keep, gain, gain)
}

// slope sets dst to gain·φ'(u).
func (t *Transfer) slope(dst, u []float32, gain float32) {
	if t.Function != "sigmoid" {
		tensor.Step(dst, u, gain, gain*t.below())
		return
	}
	tensor.Sigmoid(dst, u)
	for i, s := range dst {
		dst[i] = gain * s * (1 - s)
	}
}
