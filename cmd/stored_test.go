package cmd_test

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim/tensor"
)

// The tests here read run folders that earlier builds have stored. Users have
// such folders, so if a test fails, mend the reader and leave the folders alone.
// testdata/recipes/store.sh says what they hold.

// longer has, for each recipe, the setting by which its finished run was extended.
var longer = map[string]string{
	"rate":      "train.epochs=44",
	"lif":       "train.epochs=7",
	"arms":      "protocol.seeds=3",
	"static":    "duration=3500ms",
	"plastic":   "duration=22s",
	"summed":    "duration=22s",
	"circuit":   "train.epochs=7",
	"sources":   "duration=3500ms",
	"written":   "duration=3500ms",
	"sequences": "protocol.seeds=3",
}

// eachFormat runs a test on the fixtures of every format.
func eachFormat(t *testing.T, test func(t *testing.T, fixtures string)) {
	formats, err := filepath.Glob(filepath.Join("testdata", "format*"))
	testkit.Must(t, err)
	for _, fixtures := range formats {
		t.Run(filepath.Base(fixtures), func(t *testing.T) { test(t, fixtures) })
	}
}

// eachRecipe runs a test on the fixtures of every format and recipe but the sweep.
func eachRecipe(t *testing.T, test func(t *testing.T, fixture string)) {
	eachFormat(t, func(t *testing.T, fixtures string) {
		extended, err := filepath.Glob(filepath.Join(fixtures, "*", "extended"))
		testkit.Must(t, err)
		for _, folder := range extended {
			fixture := filepath.Dir(folder)
			t.Run(filepath.Base(fixture), func(t *testing.T) { test(t, fixture) })
		}
	})
}

// stored returns a copy of a stored folder, whose experiments name the data where it is now.
func stored(t *testing.T, path ...string) string {
	t.Helper()
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(path...))))
	table, err := filepath.Abs(filepath.Join("testdata", "recipes", "trees.csv"))
	testkit.Must(t, err)
	testkit.Must(t, filepath.WalkDir(dir, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".toml" {
			return err
		}
		moved := strings.ReplaceAll(readFile(t, file), `"/tmp/etasim/trees.csv"`, strconv.Quote(table))
		return os.WriteFile(file, []byte(moved), 0o666)
	}))
	return dir
}

// sameAsStored compares a finished run with the one that an earlier build made.
// Other kernels round differently, and training or a spike can magnify that. So
// they need only do as much, and score or fire about as well.
func sameAsStored(t *testing.T, dir, fixture string) {
	t.Helper()
	got := summaryOf(t, dir)
	want := summaryOf(t, fixture)
	if got.Status != rundir.Done {
		t.Fatalf("the run is %s: %s", got.Status, got.Error)
	}
	if want.Training != nil && got.Trials != want.Trials {
		t.Errorf("ran %d trials, want %d", got.Trials, want.Trials)
	}
	tolerance := 1e-5
	if want.Kernel != tensor.Kernel() {
		tolerance = 0.2
	}
	if want.Training != nil && want.TestAccuracy != nil {
		alike(t, "the accuracy", *got.TestAccuracy, *want.TestAccuracy, tolerance)
	}
	for name, population := range want.Populations {
		alike(t, "the rate of "+name, got.Populations[name].RateHz, population.RateHz, tolerance)
	}
	if want.Kernel == tensor.Kernel() {
		sameStoredWeights(t, dir, fixture, tolerance)
		sameStoredTables(t, dir, fixture, tolerance)
	}
}

func alike(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Fatalf("%s is %g, want %g", what, got, want)
	}
}

func sameStoredWeights(t *testing.T, dir, fixture string, tolerance float64) {
	t.Helper()
	read := func(dir string) map[string][]float32 {
		arrays, err := data.OpenNPZ(filepath.Join(dir, rundir.WeightsFile), func(name string) bool { return !strings.Contains(name, "/") })
		testkit.Must(t, err)
		values := map[string][]float32{}
		for name, array := range arrays {
			if array != nil {
				values[name], err = array.Floats()
				testkit.Must(t, err)
			}
		}
		return values
	}
	got := read(dir)
	for name, want := range read(fixture) {
		if len(got[name]) != len(want) {
			t.Fatalf("%s has %d weights, want %d", name, len(got[name]), len(want))
		}
		for i := range want {
			alike(t, fmt.Sprint("weight ", i, " of ", name), float64(got[name][i]), float64(want[i]), tolerance)
		}
	}
}

// sameStoredTables compares what was measured, and leaves out what is derived from it.
func sameStoredTables(t *testing.T, dir, fixture string, tolerance float64) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(fixture, "*.parquet"))
	testkit.Must(t, err)
	for _, file := range files {
		table := strings.TrimSuffix(filepath.Base(file), ".parquet")
		if table == "endpoints" || strings.HasPrefix(table, "analysis_") {
			continue
		}
		got := readRows(t, dir, table)
		want := readRows(t, fixture, table)
		if len(got) != len(want) {
			t.Fatalf("%s has %d rows, want %d", table, len(got), len(want))
		}
		for i, row := range want {
			for column, value := range row {
				number := reflect.ValueOf(value)
				switch {
				case column == "suppression" || column == "weights_sha256":
				case number.CanFloat():
					alike(t, fmt.Sprint(column, " in row ", i, " of ", table), reflect.ValueOf(got[i][column]).Float(), number.Float(), tolerance)
				case got[i][column] != value:
					t.Fatalf("%s in row %d of %s is %v, want %v", column, i, table, got[i][column], value)
				}
			}
		}
	}
}

func TestStoredRunsAreReported(t *testing.T) {
	eachRecipe(t, func(t *testing.T, fixture string) {
		for _, status := range []string{rundir.Stopped, rundir.Done} {
			dir := stored(t, fixture, status)
			etasim(t, 0, "report", dir)
			contains(t, readFile(t, dir, rundir.ReportFile), summaryOf(t, dir).Name)
		}
	})
}

func TestStoredRunsAreResumed(t *testing.T) {
	eachRecipe(t, func(t *testing.T, fixture string) {
		dir := stored(t, fixture, "stopped")
		progress := readFile(t, dir, rundir.ProgressFile)
		etasim(t, 0, "resume", dir, "--workers=1")
		sameAsStored(t, dir, filepath.Join(fixture, "done"))
		got := readFile(t, dir, rundir.ProgressFile)
		want := readFile(t, fixture, "done", rundir.ProgressFile)
		if !strings.HasPrefix(got, progress) || strings.Count(got, "\n") != strings.Count(want, "\n") {
			t.Errorf("the progress is\n%s\nwant one like\n%s", got, want)
		}
	})
}

func TestAStoredExperimentRepeatsItsRun(t *testing.T) {
	fixture := filepath.Join("testdata", "format1", "arms", "done")
	dir, _ := run(t, filepath.Join(stored(t, fixture), rundir.ExperimentFile))
	sameAsStored(t, dir, fixture)
	contains(t, readFile(t, dir, rundir.ExperimentFile), "keep_index = true", `record_probes = "last"`)
}

func TestStoredRunsAreExtended(t *testing.T) {
	eachRecipe(t, func(t *testing.T, fixture string) {
		dir := stored(t, fixture, "done")
		etasim(t, 0, "resume", dir, "--workers=1", "--set", longer[filepath.Base(fixture)])
		sameAsStored(t, dir, filepath.Join(fixture, "extended"))
	})
}

func TestStoredRunsAreTested(t *testing.T) {
	eachFormat(t, func(t *testing.T, fixtures string) {
		tested, err := filepath.Glob(filepath.Join(fixtures, "*", "tested"))
		testkit.Must(t, err)
		for _, want := range tested {
			out := t.TempDir()
			etasim(t, 0, "test", stored(t, filepath.Dir(want), "done"), "--out", out, "--workers=1")
			sameAsStored(t, out, want)
		}
		// Format 1 could not test these two, so they are compared with the run itself.
		for _, recipe := range []string{"lif", "arms"} {
			done := stored(t, fixtures, recipe, "done")
			out := t.TempDir()
			etasim(t, 0, "test", done, "--out", out, "--workers=1")
			got := summaryOf(t, out)
			want := summaryOf(t, done)
			if got.WeightsSHA256 != want.WeightsSHA256 {
				t.Errorf("%s: tested the weights %s, want %s", recipe, got.WeightsSHA256, want.WeightsSHA256)
			}
			if want.TestAccuracy != nil && want.Kernel == tensor.Kernel() {
				alike(t, "the accuracy", *got.TestAccuracy, *want.TestAccuracy, 0)
			}
		}
	})
}

func TestStoredSweepsAreFinished(t *testing.T) {
	eachFormat(t, func(t *testing.T, fixtures string) {
		for _, status := range []string{rundir.Stopped, rundir.Done} {
			dir := stored(t, fixtures, "sweep", status)
			etasim(t, 0, "sweep", filepath.Join("testdata", "recipes", "sweep.toml"), "--out", dir, "--workers=1")
			for _, point := range []string{"00000", "00001"} {
				sameAsStored(t, filepath.Join(dir, "points", point), filepath.Join(fixtures, "sweep", "done", "points", point))
			}
		}
	})
}

// The fixture "mnist" was stored on other kernels than the rest, and holds an analysis.
func TestAStoredMNISTRunKeepsItsWeights(t *testing.T) {
	done := stored(t, "testdata", "format1", "mnist", "done")
	etasim(t, 0, "report", done)
	contains(t, readFile(t, done, rundir.ReportFile), "data:image/svg")
	out := t.TempDir()
	etasim(t, 0, "test", done, "--out", out, "--set=analysis.enabled=false")
	if got, want := summaryOf(t, out), summaryOf(t, done); got.WeightsSHA256 != want.WeightsSHA256 || got.TestAccuracy == nil {
		t.Errorf("tested the weights %s, want %s", got.WeightsSHA256, want.WeightsSHA256)
	}

	stopped := stored(t, "testdata", "format1", "mnist", "stopped")
	want := summaryOf(t, stopped)
	testkit.Must(t, os.Remove(filepath.Join(stopped, rundir.WeightsFile)))
	etasim(t, 75, "resume", stopped, "--max-time=1ns")
	if got := summaryOf(t, stopped); got.WeightsSHA256 != want.WeightsSHA256 || got.Trials != want.Trials {
		t.Errorf("restored %s after %d trials, want %s after %d", got.WeightsSHA256, got.Trials, want.WeightsSHA256, want.Trials)
	}
}
