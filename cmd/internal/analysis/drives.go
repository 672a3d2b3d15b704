package analysis

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// role returns a projection's name without its layer's: "forward" for "layer2.forward".
func role(p *sim.Projection) string { return strings.TrimPrefix(p.Name, p.Target.Name+".") }

// pairName names two drives of a layer.
func pairName(first, second *sim.Projection) string { return role(first) + "·" + role(second) }

// driveOf returns what a projection gives its target in a trial, as values and a factor on them.
func driveOf(p *sim.Projection, row int) (values []float32, factor float32) {
	return p.Drive.Row(row), p.DriveScale(row)
}

// watchDrives adds the size and the mean of each drive, and the cosine of each two.
func (d *dynamics) watchDrives() {
	for _, layer := range d.Readout {
		ones := slices.Repeat([]float32{1}, layer.Size)
		for i, p := range layer.Drivers() {
			d.watch(series{Drive, layer.Name, role(p)}, func(row int) float64 {
				values, factor := driveOf(p, row)
				return math.Abs(float64(factor)) * math.Sqrt(float64(tensor.Dot(values, values))/float64(layer.Size))
			})
			d.watch(series{MeanDrive, layer.Name, role(p)}, func(row int) float64 {
				values, factor := driveOf(p, row)
				return float64(factor*tensor.Dot(values, ones)) / float64(layer.Size)
			})
			for _, q := range layer.Drivers()[:i] {
				d.watch(series{Alignment, layer.Name, pairName(q, p)}, func(row int) float64 {
					first, firstFactor := driveOf(q, row)
					second, secondFactor := driveOf(p, row)
					// A lesioned projection has a factor of zero, and so no direction.
					return float64(cmp.Compare(firstFactor*secondFactor, 0)) * cosine(first, second)
				})
			}
		}
	}
}

// cosine is zero if either vector is.
func cosine(a, b []float32) float64 {
	lengths := math.Sqrt(float64(tensor.Dot(a, a)) * float64(tensor.Dot(b, b)))
	return float64(tensor.Dot(a, b)) / max(lengths, 1e-30)
}
