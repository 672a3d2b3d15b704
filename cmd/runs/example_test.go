package runs_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/etasim/etasim/cmd/runs"
	"github.com/etasim/etasim/networks/experiment"
)

// A small protocol, with its verdict and its report.
func Example() {
	d, err := experiment.Load("mnist",
		"network.layers=[32]", "data={kind='mnist', train_limit=3000, test_limit=300}",
		"train.epochs=1", "trial.negatives=uniform", "analysis.enabled=false",
		"protocol={seeds=4, probes=1, reference='intact'}",
		"disruption.silence={kind='hold', value=0, modulator='eta'}",
		"arm={intact={}, silence={disruptions='silence'}}")
	if err != nil {
		log.Fatal(err)
	}
	folder, err := os.MkdirTemp("", "etasim")
	if err != nil {
		log.Fatal(err)
	}
	result, err := runs.Start(context.Background(), d, folder, runs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	_, err = os.Stat(filepath.Join(result.Folder, "report.html"))
	fmt.Println(result.Status, "with a report:", err == nil)
	if result.Results == nil {
		return // only a run with arms has this section
	}
	silence := result.Arms["silence"]
	fmt.Println("silencing η lowers suppression:", silence.Suppression.Mean < result.Arms["intact"].Suppression.Mean)
	fmt.Println("its verdict:", silence.Supports)
	// Output:
	// done with a report: true
	// silencing η lowers suppression: true
	// its verdict: no
}

// A run stops when its context ends, and can then be resumed.
func ExampleResume() {
	d, err := experiment.Load("cuba", "duration=100ms")
	if err != nil {
		log.Fatal(err)
	}
	folder, err := os.MkdirTemp("", "etasim")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	stop()
	_, err = runs.Start(ctx, d, folder, runs.Options{})
	fmt.Println("stopped:", errors.Is(err, runs.ErrStopped))

	result, err := runs.Resume(context.Background(), folder, runs.Options{}, "duration=200ms")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	fmt.Println(result.Status, "after", result.SimulatedSeconds, "s")
	// Output:
	// stopped: true
	// done after 0.2 s
}
