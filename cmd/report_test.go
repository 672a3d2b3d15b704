package cmd_test

import (
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/testkit"
)

func TestEachKindOfRunGetsItsFigures(t *testing.T) {
	const analyses = "activity alignment cascades centred-alignment confusion decoding drives learning mean-drives trajectories"
	tiny := append(testkit.Blobs(t, 200, 12, 3), "train.epochs=1", "network.layers=[30, 30]")
	for _, c := range []struct {
		preset, figures string
		settings        []string
	}{
		{"deep", analyses + " similarity similarity-difference", tiny},
		{"mnist", analyses + " similarity similarity-difference record-s", append(slices.Clip(tiny), "network.neuron=lif", "analysis.selection=authors", `record.s={kind="spikes", population="layer1"}`)},
		{"pcn", analyses + " similarity similarity-difference", tiny},
		{"lpl", analyses, append(slices.Clip(tiny), "network.layers=[30, 20]")},
		{"prediction1", "arms doses exposure exposure-by-layer learning", shortPrediction1},
		{"prediction2", "activity exposure exposure-by-layer orders", append(slices.Clip(tiny), "protocol.seeds=2", "protocol.probes=2", "network.layers=[12, 8, 8, 8, 8]")},
		{"cuba", "rates record-spikes", []string{"duration=3s"}},
		{"linear-chain", "record-one_layer record-three_layers", nil},
		{"phase-chain", "record-amplitude record-phase", nil},
	} {
		dir, _ := run(t, c.preset, c.settings...)
		page := readFile(t, dir, rundir.ReportFile)
		var drawn []string
		for _, match := range regexp.MustCompile(`figures/([\w-]+)\.svg`).FindAllStringSubmatch(page, -1) {
			drawn = append(drawn, match[1])
			wellFormed(t, readFile(t, dir, match[0]))
		}
		if slices.Sort(drawn); !slices.Equal(drawn, slices.Sorted(strings.FieldsSeq(c.figures))) {
			t.Errorf("%s has the figures %v", c.preset, drawn)
		}
		if strings.Count(page, "src=") != strings.Count(page, `src="data:`) || strings.Contains(page, "href=") {
			t.Errorf("%s: the page loads something", c.preset)
		}
		testkit.Must(t, os.Remove(filepath.Join(dir, rundir.ReportFile)))
		if etasim(t, 0, "report", dir); readFile(t, dir, rundir.ReportFile) != page {
			t.Errorf("%s: the report differs when it is written again", c.preset)
		}
	}
}

func wellFormed(t *testing.T, svg string) {
	t.Helper()
	for tokens := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) && !strings.Contains(svg, "NaN") {
			return
		}
		if element, ok := token.(xml.StartElement); err != nil || ok && element.Name.Local == "script" {
			t.Fatalf("the figure has %v, or a NaN; error %v", token, err)
		}
	}
}

func TestUsersNamesStayText(t *testing.T) {
	dir, _ := run(t, "phase-chain", "name=<script>", `population={"<script>"={size=2, neuron="chain"}, "a&b"={size=2, neuron="chain"}}`,
		`record={x={kind="activity", population=["<script>", "a&b"]}}`)
	page := readFile(t, dir, rundir.ReportFile)
	if contains(t, page, "<h1>&lt;script&gt;</h1>"); strings.Contains(page, "<script") {
		t.Error("the page has a script")
	}
	wellFormed(t, readFile(t, dir, "figures", "record-x.svg"))
}

func TestCompareSetsAreasBesideLayers(t *testing.T) {
	dir, _ := run(t, "mnist", small(t)...)
	out := t.TempDir()
	stdout, _ := etasim(t, 0, "compare", dir, "--out", out, "--latencies", testkit.File(t, "l.csv", "area,latency_ms\nVISp,40\nLGd,30\nVISam,60\n"))
	contains(t, stdout, "LGd VISp VISam", "layers, surprise", "layer1")
	contains(t, readFile(t, out, rundir.ReportFile), "LGd VISp VISam")
}
