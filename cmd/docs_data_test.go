package cmd_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/experiment"
)

// writeImagesOrEvents writes the folder of images or the table of spikes that an experiment names, if any.
func writeImagesOrEvents(t *testing.T, d *experiment.Description) {
	if d.Data == nil {
		return
	}
	const rows, classes = 60, 3
	switch source := d.Data.Source.(type) {
	case *data.Images:
		for row := range rows {
			m := image.NewGray(image.Rect(0, 0, 4, 4))
			m.Pix[row%classes] = byte(100 + row)
			var content bytes.Buffer
			testkit.Must(t, png.Encode(&content, m))
			folder := filepath.Join(source.Path, fmt.Sprint(row%classes))
			testkit.Must(t, os.MkdirAll(folder, 0o777))
			testkit.Must(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(row, ".png")), content.Bytes(), 0o666))
		}
	case *data.Events:
		table := "trial,time_ms,channel," + source.Label + "\n"
		for row := range rows {
			table += fmt.Sprintf("%d,%d,%d,%d\n", row, 1+row%20, row%classes, row%classes)
		}
		testkit.Must(t, os.WriteFile(source.Path, []byte(table), 0o666))
	}
}
