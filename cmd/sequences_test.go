package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/networks/sequences"
)

// writeSequenceTables writes the tables that a block of the docs names.
func writeSequenceTables(t *testing.T, d *experiment.Description) {
	for _, sequence := range d.Sequence {
		if table, ok := sequence.Paradigm.(*sequences.Table); ok {
			testkit.Must(t, os.WriteFile(table.Path, []byte(readFile(t, "testdata/trials.csv")), 0o666))
		}
	}
}

// Each of ten tones drives its own neuron, and the label drives nothing.
const tones = `
data = { kind = "csv", path = "tones.csv", test_share = 1, overlap = true, normalize = false }
trial = { presentation = "10ms", processing = "20ms", gap = "20ms" }
stage.listening = { plasticity = false }
population.cells = { size = 10, neuron = "cell" }
projection.tuning = { from = "image", to = "cells", connect = { kind = "one-to-one" }, weight = 4 }
neuron.cell = { kind = "lif", adaptation = "3mV", tau_adaptation = "100ms" }
train.batch = 10
analysis.enabled = false
responses.sequences = ["oddball", "control"]
protocol = { seeds = 4, reference = "adapting", keep_weights = true }

[sequence]
oddball = { kind = "oddball", classes = [2, 7], blocks = 10, expectation = "none" }
control = { kind = "many-standards", measured = [2, 7], blocks = 10 }

[arm]
adapting = {}
steady = { set = "neuron.cell.adaptation=0mV" }
`

func findingOf(t *testing.T, summary rundir.Summary, arm, contrast string) *verdict.Finding {
	t.Helper()
	i := slices.IndexFunc(summary.Contrasts, func(f *verdict.Finding) bool {
		return f.Arm == arm && f.Contrast == contrast && f.Layer == verdict.All
	})
	if i < 0 {
		t.Fatalf("no finding on %s in %q", contrast, arm)
	}
	t.Logf("%s in %q: %.3f, %s", contrast, arm, summary.Contrasts[i].Index, summary.Contrasts[i].Verdict)
	return summary.Contrasts[i]
}

func TestAdaptationAloneRaisesADeviantAboveTheStandardButNotTheControl(t *testing.T) {
	file := testkit.File(t, "tones.toml", tones)
	table := "label,a,b,c,d,e,f,g,h,i,j\n"
	for tone := range 10 {
		table += fmt.Sprint(tone, strings.Repeat(",0", tone), ",1", strings.Repeat(",0", 9-tone), "\n")
	}
	testkit.Must(t, os.WriteFile(filepath.Join(filepath.Dir(file), "tones.csv"), []byte(table), 0o666))
	dir, summary := run(t, file)
	for _, c := range []struct {
		arm, contrast string
		want          verdict.Direction
	}{
		{"adapting", "oddball", verdict.Higher},
		{"adapting", "deviance", verdict.Equal},
		{"steady", "oddball", verdict.Equal},
	} {
		if got := findingOf(t, summary, c.arm, c.contrast).Verdict; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	contains(t, readFile(t, dir, rundir.ReportFile), "in adapting: none", "How many animals", "20 neurons, 20 trials")
}

func TestAnArmHasItsOwnSequenceAndKeepsItsWeights(t *testing.T) {
	d := with(t, shrunk(t, "oddball"), "protocol.keep_weights=true", "analysis.enabled=false", "record={}",
		`arm={intact={}, other={set="stage.exposure.sequence=control"}}`)
	dir, _ := run(t, testkit.File(t, "run.toml", d.TOML()))
	rows := readTable[verdict.Contrast](t, dir, "analysis_contrasts")
	indices := func(rows []verdict.Contrast, seed int64, arm string) (values []float64) {
		for _, row := range rows {
			if row.Seed == seed && row.Arm == arm {
				values = append(values, row.Index)
			}
		}
		return values
	}
	want := indices(rows, 2, "other")
	if len(want) == 0 || slices.Equal(want, indices(rows, 2, "intact")) {
		t.Fatalf("the arm with another sequence has the indices %v", want)
	}
	again := t.TempDir()
	etasim(t, 0, "test", dir, "--out", again, "--set=seed=2", "--set=network.weights="+filepath.Join(dir, "arms", "seed2.other.npz"))
	if got := indices(readTable[verdict.Contrast](t, again, "analysis_contrasts"), 2, ""); !slices.Equal(got, want) {
		t.Errorf("the kept weights give the indices %v, and the arm gave %v", got, want)
	}
}
