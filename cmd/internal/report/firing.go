package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/internal/table"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/recorders"
	"github.com/etasim/etasim/sim"
)

// synchronyBin is the time in which spikes count as simultaneous, before it is rounded to ticks.
const synchronyBin = 3

// firing gives the statistics of each recording of spikes, in a run with a duration.
func (r *run) firing() Section {
	t := Table{Header: []string{"Population", "Neurons", "From, ms", "To, ms", "Rate, Hz", "Irregularity", "Synchrony"}}
	for _, name := range networks.Names(r.description.Record) {
		recorder := r.description.Record[name]
		spikes, ok := recorder.Probe.(*recorders.Spikes)
		if ok && r.Timed != nil && r.folder.Has(name+".parquet") {
			r.addFiring(&t, name, recorder.Window, &spikes.Neurons)
		}
	}
	if len(t.Rows) == 0 {
		return Section{}
	}
	return Section{Title: "Irregularity and synchrony", Tables: []Table{t}, Text: []string{
		"From the recorded neurons. Irregularity is the mean coefficient of variation of the intervals between spikes, over the neurons " +
			"with five spikes or more, whose number is in brackets. It is 0 for a clock and 1 for a Poisson process, and a short recording lowers it.",
		fmt.Sprintf("Synchrony is the mean correlation between two neurons' spike counts in bins of %g ms: 0 if they are independent, and 1 if they "+
			"always fire together. A rate that changes raises it, so leave the warm-up out of the recording's window.", r.bin()),
	}}
}

func (r *run) bin() float64 {
	timing := sim.Timing{Dt: r.description.Dt}
	return float64(timing.Time(max(1, timing.Nearest(synchronyBin))))
}

func (r *run) addFiring(t *Table, recording string, window *[2]sim.Duration, chosen *recorders.Neurons) {
	start, end := 0.0, 1000*r.SimulatedSeconds
	if window != nil {
		start = float64(window[0])
		end = min(end, float64(window[1]))
	}
	populations := map[string]*analysis.Firing{}
	for _, name := range chosen.Population {
		populations[name] = analysis.NewFiring(start, end, r.bin())
	}
	err := readSpikes(r.folder.File(recording+".parquet"), populations)
	r.failure = cmp.Or(r.failure, err)
	if err != nil || end <= start {
		return
	}
	for _, name := range chosen.Population {
		f := populations[name]
		neurons := min(r.Populations[name].Size, *cmp.Or(chosen.First, new(math.MaxInt)))
		if chosen.Neurons != nil {
			neurons = len(slices.Compact(slices.Sorted(slices.Values(chosen.Neurons))))
		}
		irregularity, counted := f.Irregularity()
		t.Add(name, fmt.Sprint(neurons), fmt.Sprintf("%.9g", start), fmt.Sprintf("%.9g", end), fmt.Sprintf("%.3g", f.Rate(neurons)),
			fmt.Sprintf("%s (%d)", decimals(irregularity, 2), counted), decimals(f.Synchrony(), 4))
	}
}

func readSpikes(path string, populations map[string]*analysis.Firing) error {
	spikes, err := table.Open(path, "population", "neuron", "time_ms")
	if err != nil {
		return err
	}
	population, neuron, time := spikes.Column("population"), spikes.Column("neuron"), spikes.Column("time_ms")
	for spikes.Next() {
		if f := populations[spikes.Text(population)]; f != nil {
			f.Add(int(spikes.Number(neuron)), spikes.Number(time))
		}
	}
	return spikes.Close()
}

// decimals gives a dash for what could not be measured.
func decimals(value float64, places int) string {
	if math.IsNaN(value) {
		return "–"
	}
	return fmt.Sprintf("%.*f", places, value)
}
