package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/etasim/etasim/cmd/internal/figure"
)

// rateBins is the most bins of the rate under a raster.
const rateBins = 200

// raster draws each spike, and under them each population's rate.
func raster(f *figure.Figure, spikes rows) {
	times := spikes.numbers("time_ms")
	first := slices.Min(times) - 1e-9
	last := slices.Max(times)
	width := max(math.Ceil((last-first)/rateBins-1e-6), 1)
	dots := figure.Panel{X: "time (ms)", Y: "recorded neuron", WholeY: true}
	rates := figure.Panel{X: "time (ms)", Y: "rate (Hz)", Floor: true}
	below := 0 // the neurons of the populations drawn so far
	for _, population := range spikes.by("population") {
		s := figure.Series{Name: population.name, Style: figure.Raster, X: population.numbers("time_ms"), Y: population.numbers("neuron")}
		neurons := slices.Compact(slices.Sorted(slices.Values(s.Y)))
		rate := figure.Series{Name: population.name}
		for bin := range int((last - first) / width) {
			rate.X = append(rate.X, first+(float64(bin)+0.5)*width)
			rate.Y = append(rate.Y, 0)
		}
		for i, time := range s.X {
			rank, _ := slices.BinarySearch(neurons, s.Y[i])
			s.Y[i] = float64(below + rank)
			bin := int((time - first) / width)
			if bin < len(rate.Y) {
				rate.Y[bin] += 1000 / width / float64(len(neurons))
			}
		}
		dots.Series = append(dots.Series, s)
		rates.Series = append(rates.Series, rate)
		below += len(neurons)
	}
	f.Panels = []figure.Panel{dots}
	f.Caption += "Each spike of the recorded neurons that fired."
	// The rate of one neuron only repeats its spikes.
	if below > 1 && len(rates.Series[0].X) > 1 {
		f.Panels = append(f.Panels, rates)
		f.Caption += fmt.Sprintf(" Below, their mean rate in bins of %.3g ms.", width)
	}
}
