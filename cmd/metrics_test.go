//go:build unix

package cmd_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/etasim/etasim/internal/testkit"
)

func scrape(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

func lint(t *testing.T, text string) {
	t.Helper()
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("the metrics have the problems %v; error %v", problems, err)
	}
}

func TestMetricsAreValidCompleteAndChangeNothing(t *testing.T) {
	t.Parallel()
	settings := append(slices.Clip(shortPrediction1), "network.neuron=lif", `name="a \"b\"\\{c}"`, `arm={intact={}, silence={disruptions="silence"}}`)
	want, _ := run(t, "prediction1", settings...)
	dir, file := t.TempDir(), filepath.Join(t.TempDir(), "etasim.prom")
	process, url := spawn(t, "metrics at ", append([]string{"run", "prediction1", "--out", dir, "--metrics", "0", "--metrics-file", file}, set(settings...)...)...)
	contains(t, url, "http://127.0.0.1:")
	served := ""
	for range 10_000 {
		text, err := scrape(url)
		if err != nil {
			break
		}
		served = text
	}
	testkit.Must(t, process.Wait())
	sameResults(t, dir, want)

	written := readFile(t, file)
	labels := `folder="` + dir + `",run="` + filepath.Base(dir) + `"`
	lint(t, served)
	lint(t, written)
	contains(t, written, `name="a \"b\"\\{c}"`, `etasim_progress_ratio{`+labels+`} 1`, `etasim_process_resident_memory_bytes{`+labels,
		`etasim_trials_total{arm="silence",`+labels+`,seed="2"} 1050`, `etasim_trials_total{arm="intact",`+labels+`,seed="1"} 1050`)
	if strings.Contains(written, "go_") {
		t.Error("the file has metrics that node_exporter has too")
	}
	examples := readFile(t, "../examples/prometheus/dashboard.json") + readFile(t, "../examples/prometheus/alerts.yml")
	for _, name := range regexp.MustCompile(`\b(etasim|go|process)_\w+`).FindAllString(examples, -1) {
		if !regexp.MustCompile(`(?m)^` + name + `[{ ]`).MatchString(written + served) {
			t.Errorf("the examples name %s, which does not exist", name)
		}
	}
}

func TestTwoRunsOfOneNameHaveTheirOwnMetrics(t *testing.T) {
	var series []string
	for range 2 {
		parent := t.TempDir()
		file := filepath.Join(parent, "etasim.prom")
		args := []string{"run", rateRecipe, "--set=train.epochs=1", "--out", filepath.Join(parent, "run"), "--metrics-file", file}
		etasim(t, 0, args...)
		written := readFile(t, file)
		etasim(t, 2, args...)
		if readFile(t, file) != written {
			t.Error("a refused run has changed the file")
		}
		for _, name := range regexp.MustCompile(`(?m)^etasim_.*\}`).FindAllString(written, -1) {
			if slices.Contains(series, name) {
				t.Errorf("both runs have %s", name)
			}
			series = append(series, name)
		}
	}
	if len(series) == 0 {
		t.Error("the files have no metrics")
	}
}

func TestAPortInUseIsAnErrorBeforeAnyWork(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer taken.Close()
	dir := filepath.Join(t.TempDir(), "run")
	_, stderr := etasim(t, 2, "run", "--out", dir, "--metrics", taken.Addr().String())
	contains(t, stderr, "cannot serve metrics", "address already in use")
	if _, err := os.Stat(dir); err == nil {
		t.Error("the run folder was made")
	}
}
