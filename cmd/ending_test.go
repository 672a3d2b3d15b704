package cmd_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/cmd/runs"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
)

// The tests here are about runs that stop or fail, and about what they leave behind.

const (
	rateRecipe = "testdata/recipes/rate.toml"
	armsRecipe = "testdata/recipes/arms.toml"
)

// files returns the content of every file in a folder, by its path there.
func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	testkit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[path] = readFile(t, dir, path)
		}
		return err
	}))
	return all
}

func writeFile(t *testing.T, dir, name, content string) {
	t.Helper()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
}

func TestARunWithArmsStopsBeforeItsFirstStep(t *testing.T) {
	dir := t.TempDir()
	_, stderr := etasim(t, 75, "run", armsRecipe, "--out", dir, "--max-time=1ns")
	contains(t, stderr+summaryOf(t, dir).Status, "`etasim resume` continues", rundir.Stopped)
	_, stderr = etasim(t, 2, "test", dir, "--out", t.TempDir())
	contains(t, stderr, "has no weights yet")
}

func TestAFailedArmIsNamedAndTheOthersKeepTheirResults(t *testing.T) {
	const doses = "arm.noise.doses=[0.5, 1e30]"
	sgd := `plasticity.iff.optimizer={kind="sgd", rate=0.1}`
	_, healthy := run(t, armsRecipe, sgd)
	dir := t.TempDir()
	for _, args := range [][]string{{"run", armsRecipe, "--out", dir, "--set", sgd, "--set", doses}, {"resume", dir}} {
		stdout, stderr := etasim(t, 1, args...)
		contains(t, stderr, "arm noise 1e+30 of seed 1 failed", "arm noise 1e+30 of seed 2 failed", "not finite", "the others have their results")
		contains(t, stdout+readFile(t, dir, rundir.ReportFile), "intact", "run folder")
		s := summaryOf(t, dir)
		if s.Status != rundir.Failed || s.Arms["intact"].Suppression != healthy.Arms["intact"].Suppression || len(s.Curves["noise"]) != 1 {
			t.Errorf("the summary is\n%s", readFile(t, dir, rundir.SummaryFile))
		}
	}
}

func TestResumeWithoutACheckpointTouchesNothing(t *testing.T) {
	dir, _ := run(t, rateRecipe, "train.epochs=1")
	testkit.Must(t, os.Remove(filepath.Join(dir, rundir.CheckpointFile)))
	testkit.Must(t, os.Remove(filepath.Join(dir, rundir.PreviousFile)))
	before := files(t, dir)
	for _, settings := range [][]string{nil, {"network.layers=[4]"}} {
		_, stderr := etasim(t, 2, append([]string{"resume", dir}, set(settings...)...)...)
		contains(t, stderr, "has no checkpoint to resume from")
	}
	if !maps.Equal(files(t, dir), before) {
		t.Error("the refusal changed the folder")
	}
}

func TestResumeRebuildsTheFilesOfAFinishedRun(t *testing.T) {
	for _, recipe := range []string{rateRecipe, armsRecipe} {
		dir, _ := run(t, recipe, "analysis.enabled=true")
		want := files(t, dir)
		for name, content := range want {
			isRecording := strings.HasPrefix(name, "w.")
			isSource := slices.Contains([]string{rundir.ExperimentFile, rundir.SummaryFile, rundir.CheckpointFile, rundir.PreviousFile}, name)
			if !isRecording && !isSource {
				writeFile(t, dir, name, content[:len(content)/2])
			}
		}
		etasim(t, 0, "resume", dir, "--workers=7")
		got := files(t, dir)
		for name := range want {
			if got[name] != want[name] {
				t.Errorf("%s: %s is not as it was", recipe, name)
			}
		}
	}
}

func TestResumeSaysThatADamagedRecordingIsLost(t *testing.T) {
	dir, _ := run(t, rateRecipe, "train.epochs=2")
	writeFile(t, dir, "w.parquet", "PAR1")
	_, stderr := etasim(t, 1, "resume", dir)
	contains(t, stderr, "w.parquet")
}

func TestAStoppedExtensionKeepsNothingOfTheOldEnd(t *testing.T) {
	dir, _ := run(t, rateRecipe, "train.epochs=1", "analysis.enabled=true", `record.x={kind="activity", population="layer1", during="test", first=1}`)
	writeFile(t, dir, "figures/mine.svg", "<svg/>")
	etasim(t, 75, "resume", dir, "--set=train.epochs=9", "--max-time=1ns")
	want := []string{".lock", "checkpoint", "checkpoint.previous", "experiment.toml", "figures/mine.svg", "progress.csv", "summary.json", "w.parquet", "weights.npz"}
	if got := slices.Sorted(maps.Keys(files(t, dir))); !slices.Equal(got, want) {
		t.Errorf("the folder has %v, want %v", got, want)
	}
	if s := summaryOf(t, dir); s.Status != rundir.Stopped || s.TestAccuracy != nil {
		t.Errorf("the summary is\n%s", readFile(t, dir, rundir.SummaryFile))
	}
	contains(t, readFile(t, dir, rundir.ExperimentFile), "epochs = 9")
}

func TestAnEditedExperimentChangesNoReportAndNoTest(t *testing.T) {
	dir, _ := run(t, rateRecipe, "train.epochs=3", "analysis.enabled=true")
	want := readFile(t, dir, rundir.ReportFile)
	writeFile(t, dir, rundir.ExperimentFile, strings.Replace(readFile(t, dir, rundir.ExperimentFile), "damping = 0.7", "damping = 0.123", 1))
	_, stderr := etasim(t, 0, "report", dir)
	contains(t, stderr, "has been edited since the run")
	out := t.TempDir()
	etasim(t, 0, "test", dir, "--out", out)
	if readFile(t, dir, rundir.ReportFile) != want || readFile(t, out, "test.parquet") != readFile(t, dir, "test.parquet") {
		t.Error("the edit shows in the report or in the test")
	}
}

// afterSteps is a watcher that calls a function after each step of training.
type afterSteps struct {
	runner.Unwatched
	do func(trials int64)
}

func (a afterSteps) Progress(phase experiment.Phase, done, _ int64) {
	if phase == experiment.Training {
		a.do(done)
	}
}

func TestAPanicFailsTheRunAndKeepsItsCheckpoint(t *testing.T) {
	want, _ := run(t, rateRecipe, "train.epochs=2")
	dir := t.TempDir()
	etasim(t, 75, "run", rateRecipe, "--set=train.epochs=2", "--out", dir, "--max-time=1ns")
	_, err := runs.Resume(t.Context(), dir, runs.Options{Watcher: afterSteps{do: func(int64) { panic("a plugin's mistake") }}})
	testkit.Mentions(t, err, "a plugin's mistake")
	contains(t, fmt.Sprint(summaryOf(t, dir)), rundir.Failed, "a plugin's mistake")
	etasim(t, 0, "resume", dir)
	sameResults(t, dir, want)
}

func TestARefusalOfAGoProgramHasNoResult(t *testing.T) {
	d, err := experiment.Load(rateRecipe)
	testkit.Must(t, err)
	dir := filepath.Join(t.TempDir(), "run")
	for _, options := range []runs.Options{{Workers: -1}, {MetricsFile: "run.txt"}} {
		result, err := runs.Start(t.Context(), d, dir, options)
		if result != nil || err == nil || exists(dir) {
			t.Errorf("%+v gave %v and the error %v", options, result, err)
		}
	}
	ended, end := context.WithCancel(t.Context())
	end()
	result, err := runs.Start(ended, d, dir, runs.Options{})
	if !errors.Is(err, runs.ErrStopped) || result.Folder != dir {
		t.Errorf("an ended context gave %v and the error %v", result, err)
	}
}

func TestMeaninglessMeasuresAreReported(t *testing.T) {
	for want, settings := range map[string][]string{
		"has blown up": {"plasticity.iff.optimizer.rate=1e9", "train.epochs=1"},
		"was silent":   {"network.scale={forward=0, backward=0, lateral=0, label=0}", "train.epochs=1"},
		"":             {"train.epochs=40"},
	} {
		_, s := run(t, rateRecipe, settings...)
		contains(t, strings.Join(s.Warnings, "\n"), want)
		if want == "" && len(s.Warnings) > 0 {
			t.Errorf("a healthy run has the warnings %q", s.Warnings)
		}
	}
}
