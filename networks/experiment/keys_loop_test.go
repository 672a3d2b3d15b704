package experiment_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
)

// stepSpecimen steps an experiment that has inputs to its end, and writes out what it reads.
func stepSpecimen(x *experiment.Experiment, outcome io.Writer) error {
	if !x.NeedsLoop() {
		return nil
	}
	loop, err := x.Loop()
	if err != nil {
		return err
	}
	for _, in := range loop.Inputs {
		if err := in.Set(300); err != nil {
			return err
		}
	}
	err = loop.Advance(x.Network.Time(x.Network.Length))
	for _, out := range loop.Outputs {
		fmt.Fprint(outcome, out.Values())
	}
	loop.Finish()
	return err
}

// imagesAndEvents returns one version of the files that those two specimens name.
func imagesAndEvents(t *testing.T, version int, random *rand.Rand) map[string][]byte {
	files := map[string][]byte{}
	events := "trial,time,channel,label1,label2,size\n"
	for row := range 12 {
		m := image.NewNRGBA(image.Rect(0, 0, 3, 3))
		for i := range m.Pix {
			m.Pix[i] = byte(random.Uint32())
		}
		var content bytes.Buffer
		testkit.Must(t, png.Encode(&content, m))
		files[fmt.Sprintf("images%d/%d/%d.png", version, row%3, row)] = content.Bytes()
		for channel := range 3 {
			events += fmt.Sprintf("%d,%.2f,%d,%d,%d,%d\n", row, 5*random.Float64(), channel, row%3, row%2, channel)
		}
	}
	files[fmt.Sprintf("events%d.csv", version)] = []byte(events)
	return files
}
