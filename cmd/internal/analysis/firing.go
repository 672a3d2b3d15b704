package analysis

import "math"

// leastIntervals is how many a neuron needs for its irregularity to count.
const leastIntervals = 4

// Firing gathers statistics of one population's spikes, in one pass and with
// memory for each neuron only.
type Firing struct {
	start, end, bin float64 // in milliseconds
	spikes          int
	neurons         []*train // by number; nil for those that have not fired
	all             counts
}

// train is what is kept of one neuron's spikes.
type train struct {
	counts
	last                    float64
	intervals, sum, squares float64
}

// counts totals the spikes in each bin, and their squares.
type counts struct{ bin, inBin, sum, squares float64 }

func (c *counts) add(bin float64) {
	if bin != c.bin {
		c.bin = bin
		c.inBin = 0
	}
	c.squares += 2*c.inBin + 1
	c.inBin++
	c.sum++
}

func (c *counts) variance(bins float64) float64 {
	return max(0, c.squares/bins-c.sum*c.sum/bins/bins)
}

// NewFiring prepares for the spikes after a start and up to an end. Synchrony is
// measured in bins of the given width.
func NewFiring(start, end, bin float64) *Firing { return &Firing{start: start, end: end, bin: bin} }

// margin keeps a spike at the very end of a bin within it.
const margin = 1e-9

func (f *Firing) bins() float64 { return math.Floor((f.end-f.start)/f.bin + margin) }

// Add takes in a spike. Their times must not descend.
func (f *Firing) Add(neuron int, time float64) {
	for len(f.neurons) <= neuron {
		f.neurons = append(f.neurons, nil)
	}
	t := f.neurons[neuron]
	if t == nil {
		t = new(train)
		f.neurons[neuron] = t
	} else {
		interval := time - t.last
		t.intervals++
		t.sum += interval
		t.squares += interval * interval
	}
	t.last = time
	f.spikes++
	bin := math.Ceil((time-f.start)/f.bin - margin)
	if bin <= f.bins() { // a last bin that is cut short is left out
		t.add(bin)
		f.all.add(bin)
	}
}

// Rate returns the mean rate in hertz, given how many neurons were recorded.
func (f *Firing) Rate(neurons int) float64 {
	return 1000 * float64(f.spikes) / float64(neurons) / (f.end - f.start)
}

// Irregularity returns the mean coefficient of variation of the intervals between
// a neuron's spikes, and how many neurons have enough of them. Without any it is NaN.
func (f *Firing) Irregularity() (mean float64, neurons int) {
	for _, t := range f.neurons {
		if t == nil || t.intervals < leastIntervals || t.sum == 0 {
			continue
		}
		average := t.sum / t.intervals
		variance := max(0, t.squares-t.sum*average) / (t.intervals - 1)
		mean += math.Sqrt(variance) / average
		neurons++
	}
	return mean / float64(neurons), neurons
}

// Synchrony returns the mean correlation of two neurons' counts in the bins, with
// each pair weighted by the product of its deviations. It follows from the
// variance of the summed count. Without two neurons whose counts vary it is NaN.
func (f *Firing) Synchrony() float64 {
	var variances, deviations float64
	varying := 0
	for _, t := range f.neurons {
		if t != nil && t.variance(f.bins()) > 0 {
			variances += t.variance(f.bins())
			deviations += math.Sqrt(t.variance(f.bins()))
			varying++
		}
	}
	if varying < 2 {
		return math.NaN()
	}
	return (f.all.variance(f.bins()) - variances) / (deviations*deviations - variances)
}
