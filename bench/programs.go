package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// A job is a preset or file and its settings, apart by spaces. DIR stands for the benchmark's folder.
type job string

func (b *bench) parse(j job) (source string, settings []string) {
	words := strings.Fields(string(j))
	for _, word := range words[1:] {
		settings = append(settings, strings.ReplaceAll(word, "DIR", b.dir))
	}
	return words[0], settings
}

// etasim runs a command of the command line on a job, and returns its wall time.
func (b *bench) etasim(command string, j job, flags ...string) float64 {
	source, settings := b.parse(j)
	for _, setting := range settings {
		flags = append(flags, "--set", setting)
	}
	return b.call(append([]string{command, source}, flags...)...)
}

func (b *bench) call(args ...string) float64 {
	return timed(func() { output(filepath.Join(b.dir, "etasim"), args...) })
}

func (b *bench) out() string { return filepath.Join(b.dir, "run") }

// summary holds the times in a run's summary.json.
type summary struct {
	BuildSeconds    float64 `json:"build_seconds"`
	TrainSeconds    float64 `json:"train_seconds"`
	TestSeconds     float64 `json:"test_seconds"`
	RunSeconds      float64 `json:"run_seconds"`
	AnalysisSeconds float64 `json:"analysis_seconds"`
}

// run runs a job into an empty b.out, and returns its summary.
func (b *bench) run(j job, flags ...string) (s summary) {
	check(os.RemoveAll(b.out()))
	b.etasim("run", j, append(flags, "--out", b.out())...)
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(b.out(), "summary.json"))), &s))
	return s
}

// peerResult is what a peer's script prints.
type peerResult struct {
	Train float64 `json:"train_seconds"`
	Run   float64 `json:"run_s"`
	Total float64 `json:"total_s"`
}

func runPeer(python string, args ...string) (result peerResult) {
	check(json.Unmarshal(output(python, args...), &result))
	return result
}

func (b *bench) runTorch(data, args string) float64 {
	return runPeer(b.torch, append([]string{"bench/peers/iff_torch.py", filepath.Join(b.dir, data)}, strings.Fields(args)...)...).Train
}

// runBrian2 takes the better of one thread and all, which depends on the network and the processor.
func (b *bench) runBrian2(args string) float64 {
	on := func(threads int) float64 {
		return runPeer(b.brian2, strings.Fields(fmt.Sprintln("bench/peers/brian2_networks.py", args, threads))...).Run
	}
	return min(on(1), on(runtime.GOMAXPROCS(0)))
}

// stopped is the exit status of a run that reached its time limit.
const stopped = 75

func output(program string, args ...string) []byte {
	command := exec.Command(program, args...)
	// An environment keeps its compiler beside its Python.
	command.Env = append(os.Environ(), "PATH="+filepath.Dir(command.Path)+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := command.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); !ok {
		check(err)
	} else if failure.ExitCode() != stopped {
		panic(fmt.Errorf("%v: %w\n%s", command, err, failure.Stderr))
	}
	return out
}

func timed(do func()) float64 {
	began := time.Now()
	do()
	return time.Since(began).Seconds()
}
