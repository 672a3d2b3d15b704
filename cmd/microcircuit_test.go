package cmd_test

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/neurons"
	"github.com/etasim/etasim/sim/units"
	"github.com/etasim/etasim/synapses"
)

// microcircuitRates are those of the full model, in hertz.
var microcircuitRates = map[string]float64{
	"L23E": 0.903, "L23I": 2.965, "L4E": 4.414, "L4I": 5.876, "L5E": 7.569, "L5I": 8.633, "L6E": 1.105, "L6I": 7.829,
}

// The circuit has a tenth of its cells, each with a fifth of its inputs. Stronger
// weights and a current keep the variance and the mean of the input, provided
// that the cells fire at the published rates (van Albada, Helias and Diesmann 2015).
func TestAScaledMicrocircuitKeepsItsRates(t *testing.T) {
	const cells, inputs = 0.1, 0.2
	d, err := experiment.Load("microcircuit", "duration=700ms", `record.spikes.window=["100ms", "700ms"]`)
	testkit.Must(t, err)
	total := 0.0
	for _, p := range d.Projection {
		connect := p.Connect.(*synapses.FixedTotal)
		targets := float64(d.Population[p.To].Size)
		count := math.Log1p(-*connect.Probability) / math.Log1p(-1/targets/float64(d.Population[p.From].Size))
		total += count
		meanCurrent := count / targets * microcircuitRates[p.From] / 1000 * p.Weight.Value * 0.5
		d.Neuron[p.To].(*neurons.LIF).Current += units.Current((1 - math.Sqrt(inputs)) * meanCurrent)
		p.Connect = &synapses.FixedTotal{Synapses: new(int(count * cells * inputs)), Repeats: true}
		p.Weight.Value /= math.Sqrt(inputs)
		p.Deviation.Value /= math.Sqrt(inputs)
	}
	if math.Abs(total-298.88e6) > 1e4 {
		t.Errorf("the full circuit has %.0f synapses", total)
	}
	for _, p := range d.Population {
		p.Size = int(cells * float64(p.Size))
	}
	dir, summary := run(t, testkit.File(t, "scaled.toml", d.TOML()))
	report := regexp.MustCompile(`<td[^>]*>`).ReplaceAllString(readFile(t, dir, rundir.ReportFile), "<td>")
	for name, want := range microcircuitRates {
		if got := summary.Populations[name].RateHz; math.Abs(got/want-1) > 0.3 {
			t.Errorf("%s fires at %.3g Hz, want %g", name, got, want)
		}
		if !strings.Contains(report, fmt.Sprintf("<td>%s</td><td>%d</td><td>100</td><td>700</td>", name, min(200, d.Population[name].Size))) {
			t.Errorf("the report lacks the firing of %s", name)
		}
	}
}
