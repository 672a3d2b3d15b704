package cmd_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/etasim/etasim/internal/testkit"
)

var largeRuns = flag.Bool("large", false, "also check the memory of runs that take gigabytes")

var (
	estimateLine = regexp.MustCompile(`Memory: about ([\d,]+) MB`)
	peakLine     = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
)

// peakMB runs etasim, and returns the most memory that it had. The figure that
// Linux gives at a process' end would include that of its parent.
func peakMB(t *testing.T, args ...string) (peak float64) {
	t.Helper()
	process := command(t, args...)
	testkit.Must(t, process.Start())
	for {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Process.Pid))
		testkit.Must(t, err)
		match := peakLine.FindSubmatch(status)
		if match == nil {
			break // it has ended
		}
		peak = number(string(match[1])) * 1024 / 1e6
		time.Sleep(5 * time.Millisecond)
	}
	testkit.Must(t, process.Wait())
	return peak
}

// tallData writes ten million rows of one feature.
func tallData(t *testing.T) []string {
	const rows = 10_000_000
	x := make([]float32, rows)
	y := make([]uint8, rows)
	for row := range rows {
		x[row] = float32(row%1000003) / 7
		y[row] = uint8(row % 3)
	}
	path := testkit.NPZ(t, map[string]any{"x_train": x, "y_train": y, "x_test": x[:99], "y_test": y[:99]})
	return []string{"data.kind=npz", "data.validation=0", "data.path=" + path}
}

func TestCheckBoundsThePeakOfMemory(t *testing.T) {
	few := append(testkit.Blobs(t, 20, 10, 10), "train.batch=10", "--workers=1")
	brief := slices.Concat(few, []string{"train.epochs=1", "analysis.enabled=false"})
	arms := slices.Concat(few, []string{"protocol.seeds=3", "protocol.probes=1", `arm={intact={}, silence={disruptions="silence"}}`, "analysis.enabled=false"})
	type recipe struct {
		verb, preset string
		settings     [][]string
	}
	recipes := map[string]recipe{
		"dense": {"run", "mnist", [][]string{brief, {"network.layers=[1000, 1000]"}}},
		"delay": {"run", "cuba", [][]string{{"duration=10ms", "projection.exc_exc.delay=1s"}}},
		"sweep": {"sweep", "mnist", [][]string{brief, {"sweep.grid.network.layers=[[8], [700, 700], [701, 700]]", "--workers=2"}}},
	}
	if *largeRuns {
		recipes = map[string]recipe{
			"mnist":    {"run", "mnist", [][]string{{"train.epochs=0.1"}}},
			"dense":    {"run", "mnist", [][]string{brief, {"network.layers=[3000, 3000]"}}},
			"analysis": {"run", "mnist", [][]string{few, {"network.layers=[2000, 2000]", "train.epochs=1"}}},
			"lif":      {"run", "mnist", [][]string{brief, {"network.layers=[1500, 1500]", "network.neuron=lif", "plasticity.iff.eligibility=10ms"}}},
			"delay":    {"run", "cuba", [][]string{{"duration=4200ms", "projection.exc_exc.delay=4s"}}},
			"tall":     {"run", "mnist", [][]string{tallData(t), {"network.layers=[8]", "train.epochs=1e-4"}}},
			"static":   {"run", "brunel", [][]string{{"duration=10ms", "population.exc.size=80000", "population.exc_drive.size=80000"}}},
			"plastic":  {"run", "distal-reward", [][]string{{"duration=20ms", "record={}", "population.exc.size=20000", "population.exc_drive.size=20000", "projection.others.connect.indegree=400"}}},
			"arms":     {"run", "prediction1", [][]string{arms, {"network.layers=[1200, 1200, 1200, 8, 8]"}}},
			"4 arms":   {"run", "prediction1", [][]string{arms, {"network.layers=[1200, 1200, 1200, 8, 8]", "--workers=4"}}},
			"sweep":    {"sweep", "mnist", [][]string{brief, {"sweep.grid.network.layers=[[1500, 1500], [1490, 1500], [1480, 1500], [8]]", "--workers=3"}}},
		}
	}
	for name, r := range recipes {
		t.Run(name, func(t *testing.T) {
			args := append([]string{r.preset}, set(slices.Concat(r.settings...)...)...)
			checked, _ := etasim(t, 0, append([]string{"check"}, args...)...)
			estimate := number(strings.ReplaceAll(estimateLine.FindStringSubmatch(checked)[1], ",", ""))
			dir := t.TempDir()
			peak := peakMB(t, slices.Concat([]string{r.verb, "--out", dir, "--checkpoint-every=500ms"}, args)...)
			if r.verb == "run" {
				peak = max(peak, peakMB(t, "resume", dir))
			}
			t.Logf("check says %.0f MB, and the peak is %.0f MB", estimate, peak)
			// Whether the peaks of several threads meet is a matter of chance on a busy machine.
			if estimate < peak || estimate > 1.5*peak+100 && (*largeRuns || r.verb == "run") {
				t.Error("want at least the peak, and at most 1.5 times it plus 100 MB")
			}
		})
	}
}
