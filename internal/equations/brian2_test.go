package equations_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/testkit"
)

// tolerance is the most that a trace or a weight may differ from Brian2's, as a share of its range.
const tolerance = 1e-3

// Each experiment in testdata/brian2 has beside it what Brian2 records on the same equations.
func TestExperimentsMatchBrian2(t *testing.T) {
	paths, err := filepath.Glob("testdata/brian2/*.toml")
	testkit.Must(t, err)
	for _, name := range slices.Concat(equations.Ready("neuron"), equations.Ready("plasticity")) {
		if !slices.Contains(paths, filepath.Join("testdata", "brian2", name+".toml")) {
			t.Errorf("the library's %s has no experiment", name)
		}
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			testkit.Must(t, err)
			stored, err := os.ReadFile(strings.TrimSuffix(path, ".toml") + ".json")
			testkit.Must(t, err)
			var brian struct{ Recordings map[string][]float64 }
			testkit.Must(t, json.Unmarshal(stored, &brian))
			x, tables := testkit.Simulate(t, string(text))
			for name, want := range brian.Recordings {
				if name == "spikes" {
					compareSpikes(t, tables, want, float64(x.Description.Dt))
				} else {
					compareTrace(t, name, valuesOf(tables, name), want)
				}
			}
		})
	}
}

// valuesOf returns the column of a recording that holds its values.
func valuesOf(tables testkit.Tables, name string) []float64 {
	for column := range tables[name][0] {
		if !slices.Contains([]string{"time_ms", "population", "neuron", "projection", "pre", "post"}, column) {
			return tables.Column(name, column)
		}
	}
	return nil
}

// compareSpikes takes Brian2's as pairs of neuron and time.
func compareSpikes(t *testing.T, tables testkit.Tables, pairs []float64, dt float64) {
	got, want := map[float64][]float64{}, map[float64][]float64{}
	for _, row := range tables["spikes"] {
		got[row["neuron"]] = append(got[row["neuron"]], row["time_ms"])
	}
	for pair := range slices.Chunk(pairs, 2) {
		want[pair[0]] = append(want[pair[0]], pair[1])
	}
	if len(pairs) < 6 || len(tables["spikes"]) != len(pairs)/2 {
		t.Fatalf("has %d spikes, and Brian2 %d", len(tables["spikes"]), len(pairs)/2)
	}
	worst := 0.0
	for neuron, times := range want {
		if !slices.EqualFunc(got[neuron], times, func(a, b float64) bool {
			worst = max(worst, math.Abs(a-b))
			return math.Abs(a-b) < 1.01*dt
		}) {
			t.Errorf("neuron %v fires at %v, and in Brian2 at %v", neuron, got[neuron], times)
		}
	}
	t.Logf("%d spikes, at most %.0f ticks off", len(pairs)/2, worst/dt)
}

func compareTrace(t *testing.T, name string, got, want []float64) {
	if len(got) != len(want) {
		t.Fatalf("%s has %d values, and Brian2 %d", name, len(got), len(want))
	}
	worst := 0.0
	for i := range want {
		worst = max(worst, math.Abs(got[i]-want[i]))
	}
	span := slices.Max(want) - slices.Min(want)
	t.Logf("%s differs by %.2g in a range of %.3g", name, worst, span)
	if !(worst <= tolerance*span) {
		t.Errorf("%s is too far from Brian2's", name)
	}
}
