package equations_test

import (
	"path/filepath"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
)

// BenchmarkNetworks times steps of 256 ticks, after the start has passed.
func BenchmarkNetworks(b *testing.B) {
	for _, source := range []string{"cuba", "../../bench/recipes/cuba-equations.toml", "coba", "cobahh", "vogels", "song"} {
		b.Run(filepath.Base(source), func(b *testing.B) {
			x := testkit.Start(b, 1, source, "record={}", "duration=10000s")
			step := func() {
				_, err := x.Step()
				testkit.Must(b, err)
			}
			for range 20 {
				step()
			}
			for b.Loop() {
				step()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(256*b.N), "ns/tick")
		})
	}
}
