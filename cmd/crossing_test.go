package cmd_test

import (
	"context"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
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
	"github.com/etasim/etasim/networks/presets"
	"github.com/etasim/etasim/sim"
)

var momentsSeed = flag.Int64("moments", 1, "the seed of the moments at which runs are stopped and killed")

// variants are crossed as the presets are. Each is a preset and settings, for
// features that no preset has.
var variants = map[string][]string{
	"lif-late-eta": {"mnist", "network.neuron=lif", "network.encoder=poisson", "modulator.eta.delay=6ms", "trial.gap=8ms",
		"plasticity.iff.eligibility=10ms", "plasticity.iff.interval=4ms"},
	"online-late-eta": {"online", "modulator.eta.delay=6ms", "plasticity.iff.eligibility=10ms"},
	"lesions": {"mnist", `network.neuron=["lif", "rate"]`, "network.inhibitory=0.25", `projection."layer1.forward".connect={kind="bernoulli", probability=0.5}`,
		`disruption.cut={kind="lesion", projections="backward", share=0.5}`, `disruption.opto={kind="inhibit", populations="layer1", neurons=0.5, window=["-4ms", "8ms"]}`},
	"sequence-table": {"mnist", "network.neuron=lif", `sequence.own={kind="table", path="testdata/trials.csv", repeats=8}`, "stage.only.sequence=own",
		"responses.sequences=own", `record.played={kind="spikes", population="layer1", during="sequences"}`,
		`disruption.opto={kind="stimulate", populations="layer2", share=0.5}`},
	"frequent-reward": {"distal-reward", "modulator.dopamine.window=500ms", "modulator.dopamine.delay=50ms",
		"modulator.dopamine.jitter=100ms"},
}

// crossing is a small experiment, with the unbroken run that all others must equal.
type crossing struct {
	description *experiment.Description
	unbroken    string
	// steps counts how often that run has told of each phase.
	steps  map[experiment.Phase]int
	random *rand.Rand
}

func TestEveryPresetCrossedWithEveryWayToRun(t *testing.T) {
	ways := []struct {
		name string
		test func(*crossing, *testing.T)
	}{
		{"stop", (*crossing).stopAndResume},
		{"kill", (*crossing).killAndResume},
		{"failure", (*crossing).failAndResume},
		{"test", (*crossing).testAgain},
		{"report", (*crossing).reportAgain},
		{"arm", (*crossing).asArm},
		{"sweep", (*crossing).asSweepPoint},
	}
	for _, name := range crossed() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCrossing(t, name)
			for _, way := range ways {
				t.Run(way.name, func(t *testing.T) { way.test(c, t) })
			}
		})
	}
}

func crossed() []string {
	return slices.Concat(presets.Names(), slices.Sorted(maps.Keys(variants)))
}

func newCrossing(t *testing.T, name string) *crossing {
	recipe := variants[name]
	if recipe == nil {
		recipe = []string{name}
	}
	c := &crossing{
		description: shrunk(t, recipe[0], recipe[1:]...),
		unbroken:    t.TempDir(),
		random:      sim.Seed(*momentsSeed).With(name).Rand(),
	}
	counter := newStopper(nil)
	_, err := runs.Start(t.Context(), c.description, c.unbroken, runs.Options{Workers: 1, Watcher: counter})
	testkit.Must(t, err)
	c.steps = counter.steps
	return c
}

func (c *crossing) hasTrials() bool { return c.description.Data != nil }

// file writes the experiment as a user would have it.
func (c *crossing) file(t *testing.T) string {
	return testkit.File(t, "experiment.toml", c.description.TOML())
}

// moment is the end of a step, counted from one within its phase.
type moment struct {
	phase experiment.Phase
	step  int
}

// stopper is a watcher that counts a run's steps, and stops it at some.
type stopper struct {
	runner.Unwatched
	steps   map[experiment.Phase]int
	moments map[moment]bool // those still to come
	stop    func()
}

func newStopper(moments map[moment]bool) *stopper {
	return &stopper{steps: map[experiment.Phase]int{}, moments: moments}
}

func (s *stopper) Progress(phase experiment.Phase, _, _ int64) {
	s.steps[phase]++
	now := moment{phase, s.steps[phase]}
	if s.moments[now] {
		delete(s.moments, now)
		s.stop()
	}
}

// runTo starts or resumes the run in a folder, until the stopper's next moment.
func (c *crossing) runTo(t *testing.T, dir string, s *stopper) (*runs.Result, error) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s.stop = stop
	options := runs.Options{Workers: 1, Watcher: s}
	if rundir.Vacant(dir) == nil {
		return runs.Start(ctx, c.description, dir, options)
	}
	return runs.Resume(ctx, dir, options)
}

// stopAndResume stops one run at a random step of each phase, which include the
// analysis and the report, and on both sides of the last batch of the test.
func (c *crossing) stopAndResume(t *testing.T) {
	moments := map[moment]bool{}
	for _, phase := range slices.Sorted(maps.Keys(c.steps)) {
		steps := c.steps[phase]
		moments[moment{phase, 1 + c.random.IntN(steps)}] = true
		if phase == experiment.Testing || phase == experiment.Probing {
			moments[moment{phase, max(1, steps-1)}] = true
			moments[moment{phase, steps}] = true
		}
	}
	if c.steps[runner.Reporting] == 0 || c.steps[experiment.Training]+c.steps[experiment.Simulating] < 2 {
		t.Fatalf("the run has too few steps to be stopped: %v", c.steps)
	}
	dir := t.TempDir()
	s := newStopper(moments)
	for len(s.moments) > 0 {
		before := len(s.moments)
		result, err := c.runTo(t, dir, s)
		if !errors.Is(err, runs.ErrStopped) || len(s.moments) == before {
			t.Fatalf("no stop landed at %v; the error is %v", s.moments, err)
		}
		if result.Status != rundir.Stopped || summaryOf(t, dir).Status != rundir.Stopped || exists(dir, rundir.ReportFile) {
			t.Fatalf("after the steps %v, the run is %s, or has a report", s.steps, result.Status)
		}
	}
	etasim(t, 0, "resume", dir, "--workers=2")
	sameResults(t, dir, c.unbroken)
}

// halfway returns the folder of a run that was stopped at a random step before its last.
func (c *crossing) halfway(t *testing.T) string {
	phase := experiment.Simulating
	if c.hasTrials() {
		phase = experiment.Training
	}
	dir := t.TempDir()
	_, err := c.runTo(t, dir, newStopper(map[moment]bool{{phase, 1 + c.random.IntN(c.steps[phase]-1)}: true}))
	if !errors.Is(err, runs.ErrStopped) {
		t.Fatalf("no stop landed; the error is %v", err)
	}
	return dir
}

// failAndResume has a run fail at its end, as it cannot write its checkpoint.
func (c *crossing) failAndResume(t *testing.T) {
	dir := c.halfway(t)
	obstacle := filepath.Join(dir, "."+rundir.CheckpointFile+".partial")
	testkit.Must(t, os.Mkdir(obstacle, 0o777))
	etasim(t, 1, "resume", dir, "--workers=1")
	if s := summaryOf(t, dir); s.Status != rundir.Failed || !strings.Contains(s.Error, obstacle) {
		t.Errorf("the run is %s, with the error %q", s.Status, s.Error)
	}
	contains(t, readFile(t, dir, rundir.ReportFile), "failed")
	testkit.Must(t, os.Remove(obstacle))
	etasim(t, 0, "resume", dir, "--workers=1")
	sameResults(t, dir, c.unbroken)
}

func (c *crossing) testAgain(t *testing.T) {
	out := filepath.Join(t.TempDir(), "test")
	if !c.hasTrials() {
		etasim(t, 2, "test", c.unbroken, "--out", out)
		return
	}
	etasim(t, 0, "test", c.unbroken, "--out", out, "--workers=1")
	if got, want := summaryOf(t, out), summaryOf(t, c.unbroken); got.WeightsSHA256 != want.WeightsSHA256 || got.Trials != 0 {
		t.Errorf("tested the weights %s after %d trials, want %s", got.WeightsSHA256, got.Trials, want.WeightsSHA256)
	}
	// A run with arms has probes in place of a test.
	want := results(t, c.unbroken)
	if _, tested := want["test"]; !tested {
		return
	}
	got := results(t, out)
	for _, table := range []string{"test", "in_test"} {
		if got[table] != want[table] {
			t.Errorf("%s differs from the run's own", table)
		}
	}
}

func (c *crossing) reportAgain(t *testing.T) {
	want := readFile(t, c.unbroken, rundir.ReportFile)
	testkit.Must(t, os.Remove(filepath.Join(c.unbroken, rundir.ReportFile)))
	etasim(t, 0, "report", c.unbroken)
	if readFile(t, c.unbroken, rundir.ReportFile) != want {
		t.Error("the report differs from the run's own")
	}
	stopped := c.halfway(t)
	etasim(t, 0, "report", stopped)
	contains(t, readFile(t, stopped, rundir.ReportFile), rundir.Stopped)
}

// asArm runs the experiment as an arm, beside one that blows up.
func (c *crossing) asArm(t *testing.T) {
	if !c.hasTrials() {
		t.Skip("arms need trials")
	}
	d := c.description
	want := c.unbroken
	if d.Protocol == nil {
		if d.Trial.Negatives == "hard" {
			d = with(t, d, "trial.negatives=uniform") // as every protocol needs
			want, _ = run(t, testkit.File(t, "alone.toml", d.TOML()), "analysis.enabled=false", "--workers=1")
		}
		d = with(t, d, "protocol={seeds=1, probes=2}", "arm.itself={}", "analysis={}")
		d.Arm["itself"].Disruptions = d.ActiveDisruptions()
	}
	dir := t.TempDir()
	_, err := runs.Start(t.Context(), with(t, d, `arm.zz_broken.set="`+hugeRate(t, d)+`"`), dir, runs.Options{Workers: 2})
	testkit.Mentions(t, err, "arm zz_broken of seed 1 failed", "the others have their results")
	if readFile(t, dir, rundir.WeightsFile) != readFile(t, want, rundir.WeightsFile) {
		t.Error("the arm ends with other weights")
	}
	arms := summaryOf(t, dir).Arms
	if _, judged := arms["zz_broken"]; judged || len(arms) == 0 && c.description.Protocol == nil {
		t.Errorf("the arms with results are %v", arms)
	}
	got := results(t, dir)
	for table, content := range results(t, want) {
		if table == "in_training" {
			table += ".seed1.itself"
		}
		if strings.HasPrefix(table, "in_") && strings.Contains(table, ".seed") && got[table] != content {
			t.Errorf("%s differs", table)
		}
	}
}

// hugeRate returns a setting under which learning overflows.
func hugeRate(t *testing.T, d *experiment.Description) string {
	for key := range d.Keys() {
		if strings.HasSuffix(key, ".optimizer.rate") {
			return key + "=1e38"
		}
	}
	t.Skip("nothing has a learning rate")
	return ""
}

// asSweepPoint runs the experiment as a sweep's point, beside one that is invalid.
func (c *crossing) asSweepPoint(t *testing.T) {
	dir := t.TempDir()
	grid := "--set=sweep.grid.dt=[" + maps.Collect(c.description.Keys())["dt"] + `, "-1ms"]`
	args := []string{"sweep", c.file(t), grid, "--out", dir, "--workers=2"}
	etasim(t, 75, append(args, "--max-time=1ns")...)
	_, stderr := etasim(t, 1, args...)
	contains(t, stderr, "1 of 2 points failed")
	sameResults(t, filepath.Join(dir, "points", "00000"), c.unbroken)
	contains(t, readFile(t, dir, "results.csv"), summaryOf(t, c.unbroken).WeightsSHA256)
}
