package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

var tomlBlock = regexp.MustCompile("(?ms)^ *```toml\\b[^\n]*\n(.*?)^ *```")

// Each TOML block is checked as it is printed, and then run at a small size.
func TestEveryTOMLBlockOfTheDocsRuns(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	testkit.Must(t, err)
	readme, err := filepath.Glob("../README.md")
	testkit.Must(t, err)
	blocks := 0
	for _, page := range append(readme, pages...) {
		text := readFile(t, page)
		for _, at := range tomlBlock.FindAllStringSubmatchIndex(text, -1) {
			blocks++
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(page), 1+strings.Count(text[:at[0]], "\n")), func(t *testing.T) {
				t.Parallel()
				runBlock(t, text[at[2]:at[3]])
			})
		}
	}
	if blocks == 0 {
		t.Error("found no TOML block")
	}
}

func runBlock(t *testing.T, block string) {
	file := testkit.File(t, "block.toml", block)
	d, err := experiment.Load(file)
	testkit.Must(t, err)
	if path, content := dataFixture(t, d); path != "" {
		if !strings.HasPrefix(path, filepath.Dir(file)) {
			t.Fatalf("%s is outside the block's folder", path)
		}
		testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		testkit.Must(t, os.WriteFile(path, []byte(content), 0o666))
	}
	etasim(t, 0, "check", file)
	command := "run"
	if d.Sweep != nil {
		command = "sweep"
	}
	etasim(t, 0, append([]string{command, file, "--out", t.TempDir(), "--workers=1"}, set(shrink(t, d)...)...)...)
}

// dataFixture returns the data file that an experiment names, if any, and contents that suit it.
func dataFixture(t *testing.T, d *experiment.Description) (path, content string) {
	if d.Data == nil {
		return "", ""
	}
	const rows, classes = 60, 3
	noise := sim.Seed(1).Rand()
	switch source := d.Data.Source.(type) {
	case *data.CSV:
		content = strings.Join(append([]string{source.Label, "width", "height"}, source.Ignore...), ",") + "\n"
		for row := range rows {
			content += fmt.Sprintf("%c,%d,%g%s\n", 'a'+row%classes, row%classes, noise.Float64(), strings.Repeat(",x", len(source.Ignore)))
		}
		return source.Path, content
	case *data.NPZ:
		steps := 1
		if d.Data.Frame != nil {
			steps = int((d.Trial.Presentation + d.Trial.Processing) / *d.Data.Frame)
		}
		x, y := make([][][]float64, rows), make([]int64, rows)
		for row := range x {
			y[row] = int64(row % classes)
			for range steps {
				x[row] = append(x[row], []float64{float64(y[row]), noise.Float64()})
			}
		}
		return source.Path, readFile(t, testkit.NPZ(t, map[string]any{"x_train": x, "y_train": y}))
	}
	return "", ""
}

// shrink returns the settings that make an experiment quick.
func shrink(t *testing.T, d *experiment.Description) (settings []string) {
	if d.Data == nil {
		return []string{fmt.Sprint("duration=", min(*d.Duration, 1000))}
	}
	if _, mnist := d.Data.Source.(*data.MNIST); mnist {
		settings = append(testkit.Blobs(t, 120, 20, 10), "data.validation=20", "data.test_limit=40")
	}
	takesEpochs := len(d.Stage) == 0
	for _, stage := range d.Stage {
		takesEpochs = takesEpochs || stage.Epochs == nil
	}
	if takesEpochs {
		settings = append(settings, fmt.Sprint("train.epochs=", min(d.Train.Epochs, 1)))
	}
	if d.Protocol != nil {
		settings = append(settings, "protocol.seeds=2", "protocol.probes=1")
	}
	if d.Sweep != nil {
		settings = append(settings, "sweep.seeds=1", fmt.Sprint("sweep.draws=", min(d.Sweep.Draws, 2)), "analysis.enabled=false")
	}
	return settings
}
