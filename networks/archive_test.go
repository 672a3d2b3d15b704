package networks_test

import (
	"bytes"
	"slices"
	"testing"

	"codeberg.org/sbinet/npyio/npz"

	"github.com/etasim/etasim/internal/testkit"
)

func TestAnotherReaderTakesTheArchiveOfWeights(t *testing.T) {
	for _, c := range []struct {
		preset, name string
		shape        []int
	}{{"mnist", "layer2.backward", []int{10, 256}}, {"distal-reward", "others", []int{800 * 80}}} {
		x := testkit.Start(t, 1, c.preset)
		n := x.Network
		file := new(bytes.Buffer)
		testkit.Must(t, x.WriteWeights(file))
		archive, err := npz.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
		testkit.Must(t, err)
		var got []float32
		testkit.Must(t, archive.Read(c.name+".npy", &got))
		if shape := archive.Header(c.name + ".npy").Descr.Shape; !slices.Equal(shape, c.shape) || !slices.Equal(got, slices.Concat(n.Weights(c.name)...)) {
			t.Errorf("%s has the shape %v, want %v, or other values", c.name, shape, c.shape)
		}
	}
}
