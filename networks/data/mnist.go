package data

import (
	"embed"
	"io/fs"

	"github.com/etasim/etasim/sim"
)

func init() { sim.Register("mnist", func() Source { return new(MNIST) }) }

//go:embed mnist/*.gz
var mnistFiles embed.FS

// MNIST is the handwritten digits of LeCun, Cortes and Burges (CC BY-SA 3.0),
// which are part of the binary: 60,000 for training and 10,000 for testing.
type MNIST struct{}

// Open implements [Source].
func (*MNIST) Open() (Arrays, error) {
	folder, _ := fs.Sub(mnistFiles, "mnist") // the name is valid
	return openIDXFolder(folder, "mnist")
}
