package experiment_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/etasim/etasim/internal/npy"
	"github.com/etasim/etasim/internal/testkit"
)

// writeSpecimenData writes the files that the specimens name. Each comes in the
// versions 1 and 2, so that a change of the number in a path finds other data.
func writeSpecimenData(t *testing.T, dir string) {
	const rows = 12
	write := func(name string, content []byte) {
		path := filepath.Join(dir, name)
		testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		testkit.Must(t, os.WriteFile(path, content, 0o666))
	}
	copyIn := func(name, from string) {
		content, err := os.ReadFile(from)
		testkit.Must(t, err)
		write(name, content)
	}
	copyIn("types.parquet", "../data/testdata/types.parquet")

	for version := 1; version <= 2; version++ {
		random := rand.New(rand.NewPCG(uint64(version), 0))
		named := func(format string) string { return fmt.Sprintf(format, version) }
		var stimuli [2 * rows][]float32
		var labels, fromOne []int64
		var pixels, classes []byte
		table := ",x,y,label1,label2\n"
		for row := range stimuli {
			stimuli[row] = []float32{random.Float32(), random.Float32(), random.Float32(), random.Float32()}
			labels = append(labels, int64(row%3))
			fromOne = append(fromOne, int64(1+row%3))
			pixels = append(pixels, byte(random.Uint32()), byte(random.Uint32()))
			classes = append(classes, byte(row%3))
			table += fmt.Sprintf("%d,%g,%g,%c,%d\n", row, random.Float64(), random.Float64(), "aAb"[row%3], row%2)
		}
		write(named("table%d.csv"), []byte(table))
		write(named("trials%d.csv"), []byte(named("stimulus,note1\n0,\n0,\n%d,\n")))

		write(named("spikes%d.csv"), []byte(named("neuron,time_ms\n0,1%d.3\n")))
		write(named("course%d.csv"), []byte(named("time_ms,current_pA,rate_hz\n5,%[1]d00,%[1]d00\n")))
		write(named("synapses%d.csv"), []byte(named("pre,post\n0,%d\n")))

		copyIn(named("arrays%d.npz"), testkit.NPZ(t, map[string]any{
			"x_train": stimuli[:rows], "y_train": labels[:rows], "x_test": stimuli[rows:], "y_test": labels[rows:],
		}))

		var x, y bytes.Buffer
		testkit.Must(t, npy.Write(&x, []int{len(stimuli), 2, 2}, stimuli[:]...))
		testkit.Must(t, npy.Write(&y, []int{len(fromOne)}, fromOne))
		write(named("npy%d/x_train.npy"), x.Bytes())
		write(named("npy%d/y_train.npy"), y.Bytes())

		count := binary.BigEndian.AppendUint32(nil, uint32(len(classes)))
		write(named("idx%d/train-images"), bytes.Join([][]byte{{0, 0, 8, 2}, count, {0, 0, 0, 2}, pixels}, nil))
		write(named("idx%d/train-labels"), bytes.Join([][]byte{{0, 0, 8, 1}, count, classes}, nil))

		for name, content := range imagesAndEvents(t, version, random) {
			write(name, content)
		}

		trained := testkit.Start(t, 1, filepath.Join(dir, "rate.toml"), named("seed=1%d"))
		copyIn(named("weights%d.npz"), weightsOf(t, trained))
	}
}
