package cmd_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/testkit"
)

func summaryOf(t *testing.T, dir string) rundir.Summary {
	t.Helper()
	return readJSON[rundir.Summary](t, filepath.Join(dir, rundir.SummaryFile))
}

// howItRan matches the lines of a summary that are no result.
var howItRan = regexp.MustCompile(`"(workers|experiment_sha256|(build|run|train|test|analysis)_seconds)": .*`)

// results is all that two runs of one experiment must have in common.
func results(t *testing.T, dir string) map[string]string {
	t.Helper()
	progress := strings.Split(readFile(t, dir, rundir.ProgressFile), "\n")
	slices.Sort(progress) // arms take turns as they come
	all := map[string]string{
		"summary":     howItRan.ReplaceAllString(readFile(t, dir, rundir.SummaryFile), ""),
		"progress":    strings.Join(progress, "\n"),
		"weights.npz": readFile(t, dir, rundir.WeightsFile),
		"report":      fmt.Sprint(exists(dir, rundir.ReportFile)),
	}
	tables, err := filepath.Glob(filepath.Join(dir, "*.par*"))
	testkit.Must(t, err)
	for _, path := range tables {
		name := strings.TrimSuffix(filepath.Base(path), ".parquet")
		all[name] = fmt.Sprint(readRows(t, dir, name))
	}
	return all
}

func sameResults(t *testing.T, dir, want string) {
	t.Helper()
	got := results(t, dir)
	for name, content := range results(t, want) {
		if got[name] != content {
			t.Errorf("%s differs: %s", name, firstDifference(got[name], content))
		}
		delete(got, name)
	}
	for name := range got {
		t.Errorf("%s is there too", name)
	}
}

func firstDifference(got, want string) string {
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	from := max(0, at-100)
	return fmt.Sprintf("at byte %d of %d and %d,\n got %.200q\nwant %.200q", at, len(got), len(want), got[from:], want[from:])
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

const recordWeights = `record.w={kind="weights", projection="layer1.forward", pre=[0], post=[0]}`

// extended returns a run with two checkpoints that are apart, and what it must come to.
func extended(t *testing.T) (dir, want string) {
	settings := small(t, "plasticity.iff.cooldown=0", "data.validation=30", "analysis.enabled=false", recordWeights, `record.x={kind="activity", population="layer1", during="test", first=1}`)
	want, _ = run(t, "mnist", append(settings, "train.epochs=3")...)
	dir, _ = run(t, "mnist", append(settings, "train.epochs=1")...)
	etasim(t, 0, "resume", dir, "--set", "train.epochs=3")
	return dir, want
}

func TestAFinishedRunCanBeExtended(t *testing.T) {
	t.Parallel()
	dir, want := extended(t)
	sameResults(t, dir, want)
	stdout, _ := etasim(t, 0, "resume", dir)
	contains(t, stdout, "test accuracy")
	sameResults(t, dir, want)

	dir, _ = run(t, "cuba", "duration=1024ms", `record.spikes.window=["0s", "2s"]`)
	want, _ = run(t, "cuba", "duration=3s", `record.spikes.window=["0s", "2s"]`)
	etasim(t, 0, "resume", dir, "--set", "duration=3s")
	sameResults(t, dir, want)

	dir, _ = run(t, "prediction1", append(slices.Clip(shortPrediction1), "arm={intact={}}", "protocol.seeds=1")...)
	want, _ = run(t, "prediction1", append(slices.Clip(shortPrediction1), "arm={intact={}}")...)
	etasim(t, 0, "resume", dir, "--set", "protocol.seeds=2")
	sameResults(t, dir, want)
}

func TestADamagedCheckpointFallsBackAndSaysSo(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"truncated": func(s string) string { return s[:len(s)/2] },
		"empty":     func(string) string { return "" },
		"one bit":   func(s string) string { return s[:999] + string([]byte{s[999] ^ 1}) + s[1000:] },
	} {
		dir, want := extended(t)
		spoil := func(file string) {
			testkit.Must(t, os.WriteFile(filepath.Join(dir, file), []byte(damage(readFile(t, dir, file))), 0o666))
		}
		spoil(rundir.CheckpointFile)
		_, stderr := etasim(t, 0, "resume", dir)
		contains(t, name+stderr, "is truncated or corrupted", "falling back to the previous checkpoint")
		sameResults(t, dir, want)
		spoil(rundir.CheckpointFile)
		spoil(rundir.PreviousFile)
		_, stderr = etasim(t, 2, "resume", dir)
		contains(t, stderr, "no checkpoint is usable")
	}
}

func TestAFullDiskLeavesTheLastCheckpointUsable(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("needs /dev/full")
	}
	dir := t.TempDir()
	settings := small(t, recordWeights, "analysis.enabled=false")
	want, _ := run(t, "mnist", settings...)
	etasim(t, 75, append([]string{"run", "--out", dir, "--max-time=1ns"}, set(settings...)...)...)
	testkit.Must(t, os.Symlink("/dev/full", filepath.Join(dir, ".checkpoint.partial")))
	_, stderr := etasim(t, 1, "resume", dir)
	contains(t, stderr, "no space left on device", "the last checkpoint is unharmed")
	etasim(t, 0, "resume", dir)
	sameResults(t, dir, want)
}

func TestResumeRefusesWithItsReason(t *testing.T) {
	dir, _ := run(t, "mnist", small(t)...)
	before := readFile(t, dir, rundir.ExperimentFile) + readFile(t, dir, rundir.CheckpointFile)
	refused := func(want string, settings ...string) {
		t.Helper()
		_, stderr := etasim(t, 2, append([]string{"resume", dir}, set(settings...)...)...)
		contains(t, stderr, want)
	}
	refused("the data has changed", testkit.Blobs(t, 331, 50, 4)...)
	refused("it has `train.batch = 7` where the run had `train.batch = 100`", "train.batch=7")
	refused("past its end", "train.epochs=1")
	held, err := rundir.Open(dir)
	testkit.Must(t, err)
	refused("held by another etasim process")
	held.Close()
	if readFile(t, dir, rundir.ExperimentFile)+readFile(t, dir, rundir.CheckpointFile) != before {
		t.Error("a refusal changed the run")
	}
	etasim(t, 0, append([]string{"resume", dir}, set(testkit.Blobs(t, 330, 50, 4)...)...)...) // the same data, moved
	var newer bytes.Buffer
	archive := zip.NewWriter(&newer)
	contents, _ := archive.CreateHeader(&zip.FileHeader{Name: "contents.json"})
	fmt.Fprint(contents, `{"format": 99}`)
	archive.Close()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, rundir.CheckpointFile), newer.Bytes(), 0o666))
	refused("has format 99")
}

func TestATrainedNetworkIsTestedWithoutRetraining(t *testing.T) {
	dir, trained := run(t, "mnist", small(t)...)
	out := t.TempDir()
	etasim(t, 0, "test", dir, "--out", out)
	if s := summaryOf(t, out); s.Trials != 0 || s.WeightsSHA256 != trained.WeightsSHA256 || readFile(t, out, "test.parquet") != readFile(t, dir, "test.parquet") {
		t.Errorf("tested as %+v", s)
	}
}
