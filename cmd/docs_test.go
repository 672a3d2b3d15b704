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
	writeImagesOrEvents(t, d)
	writeSequenceTables(t, d)
	etasim(t, 0, "check", file)
	if len(d.Input) > 0 {
		x := testkit.Start(t, 1, file)
		loop, err := x.Loop()
		testkit.Must(t, err)
		testkit.Must(t, loop.Advance(100*d.Dt))
		return
	}
	verb := "run"
	settings := shorten(t, d)
	if d.Sweep != nil {
		verb = "sweep"
		settings = append(settings, "analysis.enabled=false")
	}
	etasim(t, 0, append([]string{verb, file, "--out", t.TempDir(), "--workers=1"}, set(settings...)...)...)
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
