package cmd_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/etasim/etasim/cmd"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/presets"
)

// etasim runs a command line, checks its exit status, and returns its output.
func etasim(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if got := cmd.Execute(args, &out, &errs); got != status {
		t.Fatalf("etasim %v exited with %d, want %d:\n%s", args, got, status, &errs)
	}
	return out.String(), errs.String()
}

// set turns settings into flags, and leaves flags as they are.
func set(settings ...string) (args []string) {
	for _, setting := range settings {
		if !strings.HasPrefix(setting, "--") {
			setting = "--set=" + setting
		}
		args = append(args, setting)
	}
	return args
}

// run runs an experiment into a new folder, with one worker unless the settings say otherwise.
func run(t *testing.T, source string, settings ...string) (dir string, summary rundir.Summary) {
	t.Helper()
	dir = t.TempDir()
	etasim(t, 0, append([]string{"run", source, "--out", dir, "--workers=1"}, set(settings...)...)...)
	return dir, readJSON[rundir.Summary](t, filepath.Join(dir, rundir.SummaryFile))
}

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(readFile(t, path)), &value))
	return value
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	testkit.Must(t, err)
	return string(content)
}

func readTable[Row any](t *testing.T, dir, name string) []Row {
	t.Helper()
	rows, err := parquet.ReadFile[Row](filepath.Join(dir, name+".parquet"))
	testkit.Must(t, err)
	return rows
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from\n%.2000s", word, text)
		}
	}
}

// small is an experiment that is quick, yet large enough to be split.
func small(t *testing.T, settings ...string) []string {
	return append(append(testkit.Blobs(t, 330, 50, 4), "network.layers=[130, 70]", "train.epochs=2"), settings...)
}

func TestBitsDoNotDependOnWorkersOrOnHowARunIsWritten(t *testing.T) {
	t.Parallel()
	for _, preset := range []string{"mnist", "deep", "paper"} {
		settings := small(t)
		dir, want := run(t, preset, append(settings, "--workers=1")...)
		expanded, _ := etasim(t, 0, append([]string{"check", preset}, set(settings...)...)...)
		for name, again := range map[string][]string{
			"2 workers":           append([]string{preset, "--workers=2"}, settings...),
			"7 workers":           append([]string{preset, "--workers=7"}, settings...),
			"experiment.toml":     {filepath.Join(dir, rundir.ExperimentFile)},
			"the output of check": {testkit.File(t, "expanded.toml", expanded)},
		} {
			other, got := run(t, again[0], again[1:]...)
			if got.WeightsSHA256 != want.WeightsSHA256 || readFile(t, other, "test.parquet") != readFile(t, dir, "test.parquet") {
				t.Errorf("%s: %s gives other bits", preset, name)
			}
		}
		if _, other := run(t, preset, append(settings, "seed=2")...); other.WeightsSHA256 == want.WeightsSHA256 {
			t.Errorf("%s: the seed has no effect", preset)
		}
	}
}

func TestSavedWeightsScoreAsTheyDid(t *testing.T) {
	settings := small(t, "data.validation=30")
	dir, trained := run(t, "mnist", settings...)
	_, loaded := run(t, "mnist", append(settings, "seed=9", "train.epochs=0", "network.weights="+filepath.Join(dir, rundir.WeightsFile))...)
	if loaded.WeightsSHA256 != trained.WeightsSHA256 || *loaded.TestAccuracy != *trained.TestAccuracy || loaded.Trials != 0 || trained.Trials != 600 {
		t.Errorf("trained to %+v, loaded as %+v", trained.Training, loaded.Training)
	}
	contains(t, readFile(t, dir, rundir.ProgressFile), "trials,epochs,validation_accuracy,", "loss.layer1", "\n300,1,", "\n600,2,")
}

func TestARunNeverOverwritesAnother(t *testing.T) {
	t.Chdir(t.TempDir())
	args := append([]string{"run"}, set(small(t, "name=../a b")...)...)
	for _, want := range []string{"_a_b-1", "_a_b-2"} {
		stdout, _ := etasim(t, 0, args...)
		contains(t, stdout, "test accuracy", filepath.Join("runs", want))
	}
	before := readFile(t, "runs", "_a_b-1", rundir.SummaryFile)
	_, stderr := etasim(t, 2, append(args, "--out", filepath.Join("runs", "_a_b-1"))...)
	if contains(t, stderr, "never overwrites"); readFile(t, "runs", "_a_b-1", rundir.SummaryFile) != before {
		t.Error("the summary changed")
	}
}

func TestABlowUpNamesItsPopulationAndTick(t *testing.T) {
	dir := t.TempDir()
	_, stderr := etasim(t, 1, append([]string{"run", "--out", dir}, set(small(t, "plasticity.iff.optimizer.rate=1e30")...)...)...)
	contains(t, stderr, "training batch 1: population layer1 at tick 3: activity is not finite")
	contains(t, readFile(t, dir, rundir.SummaryFile), `"status": "failed"`)
}

func TestBadInputExitsWithTwoAndWritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, args := range map[string][]string{
		"unknown key":     {"run", "--set", "sede=1"},
		"unknown flag":    {"run", "--sett"},
		"unknown command": {"rnu"},
		"unknown preset":  {"show", "mnits"},
		"--workers":       {"run", "--workers", "0"},
		"of memory":       {"run", "--set", "network.layers=[1000000]"},
	} {
		_, stderr := etasim(t, 2, args...)
		contains(t, stderr, want)
	}
	if entries, err := os.ReadDir("."); err != nil || len(entries) > 0 {
		t.Errorf("left %v behind; error %v", entries, err)
	}
}

func TestListShowAndCheck(t *testing.T) {
	list, _ := etasim(t, 0, "list")
	for _, name := range presets.Names() {
		contains(t, list, presets.Title(name))
		text, _ := etasim(t, 0, "show", name)
		checked, _ := etasim(t, 0, "check", testkit.File(t, "copy.toml", text))
		contains(t, checked, "# Schedule: ", "# Memory: about ")
	}
	checked, _ := etasim(t, 0, "check", "mnist")
	contains(t, checked, `[projection."layer2.backward"]`+"\nfrom = \"label\"", "19, 23, 27")
}

func TestAMistypedLabelIsPointedOut(t *testing.T) {
	table := testkit.File(t, "trees.csv", "label,height\nash,2\noak.,1\n"+strings.Repeat("oak,1\nash,2\n", 10))
	_, summary := run(t, "mnist", "data.kind=csv", "data.path="+table, "network.layers=[8]", "analysis.enabled=false")
	contains(t, strings.Join(summary.Warnings, "\n"), `["oak."]`, "mistyped")
}

// .ci/run checks that the notices are those of the present build.
func TestNoticesCoverCodeFontsAndData(t *testing.T) {
	stdout, _ := etasim(t, 0, "notices")
	contains(t, stdout, "The FreeType Project LICENSE", "SIL OPEN FONT LICENSE", "github.com/ajstarks/svgo", "Yann LeCun", "Go's runtime")
}
