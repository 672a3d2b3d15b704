//go:build unix

package cmd_test

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/etasim/etasim/cmd"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/testkit"
)

var kills = flag.Int("kills", 0, "how many signals must land, over all presets; at least one lands in each")

// TestMain lets the test binary stand in for etasim, so that it can be killed.
func TestMain(m *testing.M) {
	if os.Getenv("ETASIM_TEST_MAIN") != "" {
		cmd.Main()
	}
	os.Exit(m.Run())
}

// command returns etasim as a process that has not started.
func command(t *testing.T, args ...string) *exec.Cmd {
	process := exec.CommandContext(t.Context(), os.Args[0], args...)
	process.Env = append(os.Environ(), "ETASIM_TEST_MAIN=1")
	return process
}

// spawn starts etasim, and returns once it has printed a line with the given start.
func spawn(t *testing.T, ready string, args ...string) (process *exec.Cmd, rest string) {
	t.Helper()
	process = command(t, args...)
	stderr, err := process.StderrPipe()
	testkit.Must(t, err)
	testkit.Must(t, process.Start())
	var printed []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if rest, ok := strings.CutPrefix(lines.Text(), ready); ok {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return process, rest
		}
		printed = append(printed, lines.Text())
	}
	t.Fatalf("etasim %v ended with %v: %q", args, process.Wait(), printed)
	return nil, ""
}

// killAndResume sends signals to runs at random times, and resumes them. Each
// run that comes to its end is compared, and the next one begins.
func (c *crossing) killAndResume(t *testing.T) {
	signals := []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL, syscall.SIGINT, syscall.SIGKILL, syscall.SIGHUP, syscall.SIGKILL, syscall.SIGUSR1}
	wanted := max(1, (*kills+len(crossed())-1)/len(crossed()))
	// The longest wait adapts, so that about four signals land in each run.
	longest := 20 * time.Millisecond
	landed := map[syscall.Signal]int{}
	total, finished, inCheckpoint := 0, 0, 0
	for total < wanted {
		dir := t.TempDir()
		args := []string{"run", c.file(t), "--out", dir}
		for total < wanted {
			process, _ := spawn(t, "writing to", append(args, "--checkpoint-every=1ms", fmt.Sprint("--workers=", 1+c.random.IntN(3)))...)
			args = []string{"resume", dir}
			time.Sleep(time.Duration(c.random.Float64() * float64(longest)))
			signal := signals[total%len(signals)]
			_ = process.Process.Signal(signal) // it may have finished
			err := process.Wait()
			if status(dir) == rundir.Done {
				longest /= 3
				break
			}
			if signal != syscall.SIGKILL && (process.ProcessState.ExitCode() != 75 || status(dir) != rundir.Stopped) {
				t.Fatalf("after %v the run ended with %v, as %q", signal, err, status(dir))
			}
			if process.ProcessState.ExitCode() > 0 && signal == syscall.SIGKILL {
				t.Fatalf("the run ended by itself, with %v: %s", err, summaryOf(t, dir).Error)
			}
			if os.Remove(filepath.Join(dir, "."+rundir.CheckpointFile+".partial")) == nil {
				inCheckpoint++
			}
			longest = longest * 4 / 3
			landed[signal]++
			total++
		}
		if status(dir) != rundir.Done {
			etasim(t, 0, "resume", dir, "--workers=1")
		}
		sameResults(t, dir, c.unbroken)
		finished++
	}
	t.Logf("%d signals landed in %d runs, %d of them while a checkpoint was written: %v", total, finished, inCheckpoint, landed)
}

// status returns "" for a run that has no summary yet.
func status(dir string) string {
	summary, err := (&rundir.Folder{Path: dir}).ReadSummary()
	if err != nil {
		return ""
	}
	return summary.Status
}

func TestSignalsAndATimeLimitStopWith75(t *testing.T) {
	dir := t.TempDir()
	args, last := []string{"run", "cuba", "--out", dir, "--set", "duration=1e6s"}, 0.0
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGHUP, nil} {
		if signal == nil {
			args = append(args, "--max-time", "100ms")
		}
		process, _ := spawn(t, "writing to", args...)
		if signal != nil {
			testkit.Must(t, process.Process.Signal(signal))
		}
		err := process.Wait()
		s := summaryOf(t, dir)
		if process.ProcessState.ExitCode() != 75 || s.Status != "stopped" || s.SimulatedSeconds < last {
			t.Errorf("%v: ended with %v, as %s, at %g s", signal, err, s.Status, s.SimulatedSeconds)
		}
		args, last = []string{"resume", dir}, s.SimulatedSeconds
	}
	if entries, _ := filepath.Glob(filepath.Join(dir, "checkpoint*")); !slices.Equal(entries, []string{filepath.Join(dir, "checkpoint"), filepath.Join(dir, "checkpoint.previous")}) {
		t.Errorf("the checkpoints are %v", entries)
	}
}

// endless starts a run that only a signal will end, and returns once it has validated.
func endless(t *testing.T, dir string, flags ...string) *exec.Cmd {
	t.Helper()
	args := []string{"run", rateRecipe, "--out", dir, "--set=train.epochs=1e6", "--set=record={}"}
	if exists(dir, rundir.ExperimentFile) {
		args = []string{"resume", dir}
	}
	process, _ := spawn(t, "epoch", append(append(args, "--workers=1"), flags...)...)
	return process
}

func wantStopped(t *testing.T, process *exec.Cmd, dir string) {
	t.Helper()
	err := process.Wait()
	if s := summaryOf(t, dir); process.ProcessState.ExitCode() != 75 || s.Status != rundir.Stopped || s.Trials == 0 {
		t.Errorf("ended with %v, as %s, after %d trials", err, s.Status, s.Trials)
	}
}

// Slurm's scancel signals a task's script and etasim, and the script passes its signal on.
func TestSeveralSignalsAtOnceLeaveACheckpoint(t *testing.T) {
	dir := t.TempDir()
	process := endless(t, dir)
	for range 5 {
		_ = process.Process.Signal(syscall.SIGTERM) // it may have ended
		time.Sleep(time.Millisecond)
	}
	wantStopped(t, process, dir)
}

func TestAClosedPipeStopsARunWithACheckpoint(t *testing.T) {
	dir := t.TempDir()
	process := command(t, "run", rateRecipe, "--out", dir, "--set=train.epochs=1e6", "--workers=1")
	stderr, err := process.StderrPipe()
	testkit.Must(t, err)
	testkit.Must(t, process.Start())
	_, err = bufio.NewReader(stderr).ReadString('\n')
	testkit.Must(t, err)
	stderr.Close()
	wantStopped(t, process, dir)
}

func TestAKilledRunIsTestedAtItsLatestCheckpoint(t *testing.T) {
	dir := t.TempDir()
	process := endless(t, dir)
	testkit.Must(t, process.Process.Signal(syscall.SIGTERM))
	wantStopped(t, process, dir)
	stale := summaryOf(t, dir).WeightsSHA256

	process = endless(t, dir, "--checkpoint-every=1ms")
	for summaryOf(t, dir).WeightsSHA256 == stale {
		time.Sleep(time.Millisecond)
	}
	testkit.Must(t, process.Process.Kill())
	_ = process.Wait() // which reports the kill

	out := t.TempDir()
	_, stderr := etasim(t, 0, "test", dir, "--out", out)
	contains(t, stderr, "is unfinished (running)")
	if summaryOf(t, out).WeightsSHA256 == stale {
		t.Error("tested the weights of the first stop")
	}
}

func TestAFinishedRunKeepsItsHistoryOnOtherKernels(t *testing.T) {
	dir, _ := run(t, rateRecipe, "train.epochs=1")
	want := files(t, dir)
	process := command(t, "resume", dir, "--workers=5")
	process.Env = append(process.Env, "GODEBUG=cpu.all=off")
	testkit.Must(t, process.Run())
	if !maps.Equal(files(t, dir), want) {
		t.Errorf("the folder has changed, and the summary is\n%s", readFile(t, dir, rundir.SummaryFile))
	}
}
