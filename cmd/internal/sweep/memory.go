package sweep

import (
	"slices"

	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/networks/experiment"
)

// PeakBytes is [runner.PeakBytes] for the largest points of a sweep that can run
// side by side on one machine. Of a large sweep it looks at a sample.
func PeakBytes(d *experiment.Description, workers int) (total int64) {
	shares := runner.Share(workers, int(d.Sweep.Size()))
	numbers := sample(d)
	var peaks []int64
	for _, number := range numbers {
		// A point that is invalid takes no memory.
		x, err := build(d, number)
		if err == nil {
			peaks = append(peaks, runner.PeakBytes(x, slices.Max(shares)))
		}
	}
	slices.Sort(peaks)
	slices.Reverse(peaks)
	// Each point of a sample stands for several.
	standsFor := (int(d.Sweep.Size()) + len(numbers) - 1) / len(numbers)
	for thread := range shares {
		if thread/standsFor < len(peaks) {
			total += peaks[thread/standsFor]
		}
	}
	return total
}
