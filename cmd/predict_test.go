package cmd_test

import (
	"encoding/csv"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/sim"
)

// predictsItsTest checks that predict gives the labels and surprises of a run's
// own test, bit for bit. It returns the rows that predict printed, header first.
func predictsItsTest(t *testing.T, dir, stimuli string) [][]string {
	t.Helper()
	printed, warnings := etasim(t, 0, "predict", dir, stimuli)
	rows, err := csv.NewReader(strings.NewReader(printed)).ReadAll()
	testkit.Must(t, err)
	test := readTable[struct {
		Stimulus int32   `parquet:"stimulus"`
		Label    int32   `parquet:"label"`
		Surprise float32 `parquet:"surprise"`
		Chosen   bool    `parquet:"chosen"`
	}](t, dir, "test")
	classes := strings.Count(printed, "surprise.")
	if len(test) != classes*(len(rows)-1) || warnings != "" {
		t.Fatalf("%d rows of %d classes for a test of %d, and the warnings %q", len(rows)-1, classes, len(test), warnings)
	}
	for _, want := range test {
		row := rows[1+want.Stimulus]
		surprise, _ := strconv.ParseFloat(row[len(row)-classes+int(want.Label)], 32)
		if float32(surprise) != want.Surprise || want.Chosen != (row[2] == fmt.Sprint(want.Label)) {
			t.Fatalf("the row %v does not agree with the test's %+v", row, want)
		}
	}
	return rows
}

func TestPredictEqualsTheTestOfArrays(t *testing.T) {
	for _, more := range [][]string{nil, {"network.neuron=lif", "network.encoder=poisson"}} {
		blobs := testkit.Blobs(t, 130, 20, 4)
		dir, _ := run(t, "mnist", append(append(blobs, "network.layers=[20]", "train.epochs=1", "analysis.enabled=false"), more...)...)
		// The run's own data is gone.
		moved := filepath.Join(t.TempDir(), "new.npz")
		testkit.Must(t, os.Rename(strings.TrimPrefix(blobs[2], "data.path="), moved))
		predictsItsTest(t, dir, moved)

		_, message := etasim(t, 2, "predict", dir, testkit.NPZ(t, map[string]any{"x": make([]float32, 20)}))
		contains(t, message, "trained on 20", "first axis")
		_, message = etasim(t, 2, "predict", dir, testkit.File(t, "bare.csv", strings.Repeat(strings.Repeat("0.5;", 19)+"0.5\n", 2)))
		contains(t, message, "no header")
		_, message = etasim(t, 2, "predict", dir, testkit.File(t, "named.csv", "a;type\n1;SST\n"))
		contains(t, message, `"type"`, "remove")
		_, message = etasim(t, 0, "predict", dir, testkit.File(t, "huge.csv", strings.Repeat("x,", 19)+"x\n"+strings.Repeat("900,", 19)+"900\n"))
		contains(t, message, "another unit")
	}
}

func TestPredictFindsATablesColumnsByName(t *testing.T) {
	train, unlabelled := "id,mass,length,kind\n", "Trees in the park\nLength;note;mass\n"
	noise := sim.Seed(1).Rand()
	for row := range 60 {
		mass, length := 1e6+float64(row%2)+noise.Float64()/3, noise.Float64()
		train += fmt.Sprintf("%d,%.4f,%.4f,%s\n", row, mass, length, []string{"oak", "=ash"}[row%2])
		unlabelled += strings.ReplaceAll(fmt.Sprintf("%.4f;tall;%.4f\r\n", length, mass), ".", ",")
	}
	path := testkit.File(t, "train.csv", train)
	dir, _ := run(t, "mnist", fmt.Sprintf("data={kind='csv', path='%s', test_path='%s', overlap=true, label='kind', ignore='id'}", path, path),
		"network.layers=[20]", "train.batch=5", "plasticity.iff.optimizer.rate=0.02", "analysis.enabled=false")
	rows := predictsItsTest(t, dir, testkit.File(t, "new.csv", unlabelled))
	if got := fmt.Sprint(rows[0], rows[1][:3], rows[2][:3]); got != "[row label class surprise.=ash surprise.oak] [0 oak 1] [1 '=ash 0]" {
		t.Error(got)
	}
	predictsItsTest(t, dir, path)
	_, message := etasim(t, 2, "predict", dir, testkit.File(t, "new.csv", "length,weight\n1,2\n"))
	contains(t, message, `"mass"`)
}

func TestPredictEqualsTheTestOfImages(t *testing.T) {
	folder := t.TempDir()
	for i := range 12 {
		m := image.NewGray(image.Rect(0, 0, 4+i, 6))
		for place := i % 2; place < len(m.Pix); place += 2 + i%2 {
			m.Pix[place] = 200
		}
		path := filepath.Join(folder, []string{"cat", "dog"}[i%2], fmt.Sprint(i, ".png"))
		testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		var content strings.Builder
		testkit.Must(t, png.Encode(&content, m))
		testkit.Must(t, os.WriteFile(path, []byte(content.String()), 0o666))
	}
	dir, _ := run(t, "mnist", fmt.Sprintf("data={kind='images', path='%s', test_path='%s', overlap=true, size=[3, 4]}", folder, folder),
		"network.layers=[20]", "analysis.enabled=false")
	if rows := predictsItsTest(t, dir, folder); rows[0][3] != "file" || rows[2][3] != "cat/2.png" || rows[6][3] != "cat/10.png" {
		t.Error(rows[:3])
	}
	_, message := etasim(t, 2, "predict", dir, testkit.NPZ(t, map[string]any{"x": [][4][3]float32{{}}}))
	contains(t, message, "[4 3]", "[3 4]")
}

func TestPredictEqualsTheTestOfEvents(t *testing.T) {
	labelled, unlabelled := "trial,time,channel,label\n", "channel,time,trial\n"
	for row := range 90 {
		labelled += fmt.Sprintf("%d,%d,%d,%d\n", row%30, 1+row*7%25, row%4, row%2)
		unlabelled += fmt.Sprintf("%d,%d,%d\n", row%4, 1+row*7%25, row%30)
	}
	path := testkit.File(t, "events.csv", labelled)
	dir, _ := run(t, "mnist", fmt.Sprintf("data={kind='spikes', path='%s', test_path='%s', overlap=true, time_unit='ms'}", path, path),
		"network.layers=[20]", "network.neuron=lif", "train.epochs=2")
	if rows := predictsItsTest(t, dir, testkit.File(t, "new.csv", unlabelled)); rows[0][3] != "trial" || rows[11][3] != "10" {
		t.Error(rows[:12])
	}
}
