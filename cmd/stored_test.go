package cmd_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/testkit"
)

// stored returns a copy of a run folder of format 1. Users have such folders,
// so if a test here fails, mend the reader and leave the folders as they are.
//
// Bits differ between kinds of CPU, so nothing that is computed anew is compared exactly.
func stored(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "format1", name))))
	return dir
}

func TestStoredRunsAreReportedAndTested(t *testing.T) {
	for _, status := range []string{rundir.Stopped, rundir.Done} {
		dir, out := stored(t, status), t.TempDir()
		want := summaryOf(t, dir)
		if want.Format != 1 || want.Status != status {
			t.Fatalf("%s has format %d and is %s", status, want.Format, want.Status)
		}
		etasim(t, 0, "report", dir)
		contains(t, readFile(t, dir, rundir.ReportFile), want.Name, "data:image/svg")
		etasim(t, 0, "test", dir, "--out", out)
		if got := summaryOf(t, out); got.WeightsSHA256 != want.WeightsSHA256 || got.TestAccuracy == nil {
			t.Errorf("%s: tested the weights %s, want %s", status, got.WeightsSHA256, want.WeightsSHA256)
		}
	}
}

func TestAStoredCheckpointHoldsItsWeights(t *testing.T) {
	dir := stored(t, rundir.Stopped)
	want := summaryOf(t, dir)
	testkit.Must(t, os.Remove(filepath.Join(dir, rundir.WeightsFile)))
	etasim(t, 75, "resume", dir, "--max-time=1ns")
	if got := summaryOf(t, dir); got.WeightsSHA256 != want.WeightsSHA256 || got.Trials != want.Trials {
		t.Errorf("restored %s after %d trials, want %s after %d", got.WeightsSHA256, got.Trials, want.WeightsSHA256, want.Trials)
	}
}

func TestAStoredRunIsResumedAndExtended(t *testing.T) {
	const rows, batch = 200, 20
	dir := stored(t, rundir.Stopped)
	progress, recorded := readFile(t, dir, rundir.ProgressFile), readRows(t, dir, "w.parts/000000000000")
	for _, c := range []struct {
		settings []string
		epochs   int
	}{{nil, 50}, {[]string{"train.epochs=51"}, 51}} {
		etasim(t, 0, append([]string{"resume", dir}, set(c.settings...)...)...)
		if s := summaryOf(t, dir); s.Status != rundir.Done || s.Trials != int64(c.epochs*rows) || s.TestAccuracy == nil {
			t.Errorf("is %s after %d trials, want %d epochs and a test", s.Status, s.Trials, c.epochs)
		}
		if now := readFile(t, dir, rundir.ProgressFile); !strings.HasPrefix(now, progress) || now == progress {
			t.Errorf("the progress does not continue what was stored:\n%s", now)
		}
		if now := readRows(t, dir, "w"); len(now) != c.epochs*rows/batch || !reflect.DeepEqual(now[:len(recorded)], recorded) {
			t.Errorf("has %d recorded rows, want one for each batch, starting with the %d stored", len(now), len(recorded))
		}
	}
}
