package tensor

import (
	"fmt"
	"testing"
)

// BenchmarkMembrane times cells with exponential synapses, within and beyond the nearest cache.
func BenchmarkMembrane(b *testing.B) {
	m := Membrane{Leak: -0.01, Bias: 0.1, ExcGain: 1, ExcDecay: 1, InhGain: 1, InhDecay: 1, Threshold: 100}
	for _, n := range []int{1600, 2800, 4000, 40_000} {
		c, list := Cells{Voltage: Alloc(n), Exc: Alloc(n), Inh: Alloc(n), Until: Alloc(n)}, make([]int32, n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for now := float32(0); b.Loop(); now = 1 - now {
				m.Step(list, &c, 0, n, 0, now, true)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n/Line), "ns/line")
		})
	}
}
