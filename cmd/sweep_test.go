package cmd_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/internal/testkit"
)

func sweepTable(t *testing.T, dir string) (columns map[string][]string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(readFile(t, dir, "results.csv"))).ReadAll()
	testkit.Must(t, err)
	columns = map[string][]string{}
	for _, row := range rows[1:] {
		for i, cell := range row {
			columns[rows[0][i]] = append(columns[rows[0][i]], cell)
		}
	}
	return columns
}

func smallSweep(t *testing.T, tables string) []string {
	return append([]string{"sweep", testkit.File(t, "s.toml", "extends = \"mnist\"\n"+tables)},
		set(append(testkit.Blobs(t, 100, 8, 3), "train.epochs=1", "network.layers=[12]", "analysis.enabled=false")...)...)
}

func TestASweepRunsItsGridDrawsAndSeeds(t *testing.T) {
	args := smallSweep(t, `[sweep]
seeds = 2
draws = 2
grid.network.layers = [[5], [6, 7]]
log_uniform."plasticity.iff.gain" = [1.0, 100.0]
uniform.trial.gap = ["1ms", "3ms"]
choice."plasticity.iff.optimizer" = [{ kind = "sgd" }, { kind = "adam", rate = 1e-2 }]
`)
	one, three := t.TempDir(), t.TempDir()
	etasim(t, 0, append(args, "--out", one, "--workers=1")...)
	stdout, _ := etasim(t, 0, append(args, "--out", three, "--workers=3")...)
	contains(t, stdout, "[6, 7]", "test_accuracy")
	if readFile(t, one, "results.csv") != readFile(t, three, "results.csv") {
		t.Error("the schedule changes the table")
	}
	table := sweepTable(t, one)
	if got := fmt.Sprint(table["seed"], table["network.layers"]); got != "[1 2 1 2 1 2 1 2] [[5] [5] [5] [5] [6, 7] [6, 7] [6, 7] [6, 7]]" {
		t.Errorf("the points are %s", got)
	}
	gains := table["plasticity.iff.gain"]
	if gain, err := strconv.ParseFloat(gains[2], 64); err != nil || gain < 1 || gain > 100 || gains[0] == gains[2] || gains[2] != gains[7] {
		t.Errorf("the gains are %v", gains)
	}
	if _, alone := run(t, filepath.Join(one, "points", "00007", "experiment.toml")); alone.WeightsSHA256 != table["weights_sha256"][7] {
		t.Error("a point differs from a run of its own")
	}
	contains(t, readFile(t, one, "points", "00007", "experiment.toml"), "gain = "+gains[7], `gap = "`+table["trial.gap"][7], "layers = [6, 7]")
	contains(t, readFile(t, one, "report.html"), "figures/sweep-1.svg")
}

func TestASweepGoesOnPastFailuresAndSkipsWhatIsDone(t *testing.T) {
	dir := t.TempDir()
	args := append(smallSweep(t, "sweep.grid.plasticity.iff.optimizer.rate = [1e30, -1, 0.01]\nsweep.grid.name = [\"=1+1\"]\ntrain.batch = 10\n"), "--out", dir)
	etasim(t, 75, append(args, "--max-time=1ns")...)
	_, stderr := etasim(t, 1, args...)
	table := sweepTable(t, dir)
	contains(t, stderr+fmt.Sprint(table), "2 of 3 points failed", "[failed failed done]", "not finite", "-1 is out of range", "'=1+1", "[1e+30 -1 0.01]")
	_, stderr = etasim(t, 1, args...)
	contains(t, stderr, "1 of 3 points to run")
	_, stderr = etasim(t, 2, append(args, "--set", "train.batch=9")...)
	contains(t, stderr, "holds another sweep")
}

func TestBadSweepsAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	for tables, want := range map[string]string{
		"sweep.grid.train.bach = [1, 2]":                 `did you mean "batch"?`,
		"sweep.grid.neuron.lif.tau = [\"5ms\", \"9ms\"]": "no effect",
		"sweep.seeds = 1000000":                          "the limit is 100000",
		"sweep.uniform.trial.gap = [\"1ms\", \"3s\"]":    "in one unit",
		"sweep.log_uniform.plasticity.iff.gain = [0, 1]": "has no logarithm",
		"sweep.grid.train.batch = 3":                     "want an array",
		"":                                               "has no [sweep]",
	} {
		dir := filepath.Join(t.TempDir(), "out")
		_, stderr := etasim(t, 2, append(smallSweep(t, tables), "--out", dir)...)
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s left a folder", tables)
		}
		contains(t, stderr, want)
	}
}

func TestEachSettingAndSeedCountsOnce(t *testing.T) {
	dir := t.TempDir()
	stdout, stderr := etasim(t, 0, append(smallSweep(t, "[sweep]\ndraws = 8\nchoice.network.layers = [[8], [16]]\n"), "--out", dir)...)
	contains(t, stderr, "2 of 2 points to run", "6 more points repeat")
	if layers := sweepTable(t, dir)["network.layers"]; len(layers) != 2 || layers[0] == layers[1] || !regexp.MustCompile(`\[16\] +1 `).MatchString(stdout) {
		t.Errorf("the points have the layers %v, and the means are\n%s", layers, stdout)
	}
}

func TestThePointsOfAProtocolShareNoSeed(t *testing.T) {
	dir := t.TempDir()
	etasim(t, 0, "sweep", armsRecipe, "--out", dir, "--set=sweep.seeds=2")
	for point, want := range map[string]string{"00000": "[1 2]", "00001": "[3 4]"} {
		var seeds []int64
		for _, probe := range readTable[verdict.Probe](t, filepath.Join(dir, "points", point), "probes") {
			seeds = append(seeds, probe.Seed)
		}
		slices.Sort(seeds)
		if got := fmt.Sprint(slices.Compact(seeds)); got != want {
			t.Errorf("point %s has the seeds %s, want %s", point, got, want)
		}
	}
}

func TestAFailedArmEndsNoOtherPoint(t *testing.T) {
	dir := t.TempDir()
	etasim(t, 1, "sweep", armsRecipe, "--out", dir, `--set=plasticity.iff.optimizer={kind="sgd", rate=0.1}`, "--set=sweep.grid.arm.noise.doses=[[1e30], [0.5]]")
	table := sweepTable(t, dir)
	contains(t, fmt.Sprint(table["status"], table["error"]), "[failed done]", "arm noise 1e+30 of seed 1 failed")
	if intact := table["suppression.intact"]; intact[0] == "" || intact[0] != intact[1] {
		t.Errorf("the intact arm has %q", intact)
	}
}

func TestUnlikePointsAreRefused(t *testing.T) {
	trees := readFile(t, "testdata/recipes/trees.csv")
	data := testkit.File(t, "trees.csv", trees)
	dir := t.TempDir()
	args := []string{"sweep", rateRecipe, "--out", dir, "--set=sweep.seeds=2", "--set=train.epochs=1", "--set=data.path=" + data}
	etasim(t, 0, args...)
	want := readFile(t, dir, "results.csv")

	writeFile(t, filepath.Dir(data), "trees.csv", strings.Replace(trees, "0.44", "0.45", 1))
	_, stderr := etasim(t, 2, args...)
	contains(t, stderr, "the data has changed since point 0 began")
	writeFile(t, filepath.Dir(data), "trees.csv", trees)
	etasim(t, 0, args...)

	etasim(t, 0, "resume", filepath.Join(dir, "points", "00001"), "--set=train.epochs=2")
	_, stderr = etasim(t, 2, args...)
	contains(t, stderr, "point 1 has train.epochs = 2", "cannot be compared")
	if readFile(t, dir, "results.csv") != want {
		t.Error("a refusal changed the table")
	}
}

func TestThePointsWarningsAreInTheTable(t *testing.T) {
	dir := t.TempDir()
	_, stderr := etasim(t, 0, "sweep", rateRecipe, "--out", dir, "--set=sweep.grid.plasticity.iff.optimizer.rate=[1.8e-3, 1e9]")
	warnings := sweepTable(t, dir)["warnings"]
	contains(t, stderr+warnings[1], "1 of 2 points have warnings", "has blown up")
	contains(t, readFile(t, dir, "report.html"), "has blown up")
	if warnings[0] != "" {
		t.Errorf("the healthy point has the warning %q", warnings[0])
	}
}
