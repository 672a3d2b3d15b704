package experiment

import (
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// dropOut withholds the drive from a random share of a layer's neurons, drawn
// anew for each stimulus (Srivastava et al. 2014). The trials of one stimulus
// lose the same neurons, so they still differ only by their label.
func dropOut(c *sim.Component, layer *sim.Population, share float64) {
	mask := new(tensor.Matrix)
	spared := tensor.NewBernoulli(1 - share)
	key := c.Key("mask")
	var lists []int32 // the sampler also lists the neurons that it spares
	c.Matrix("mask", mask, layer.Size, sim.OneTrial)
	sim.Slice(c, "spared", &lists, c.MaxRows*layer.Size, sim.Unsaved)
	layer.Mask = mask
	draw := func(lo, hi int) {
		for row := lo; row < hi; row++ {
			spared.Draw(lists[row*layer.Size:], mask.Row(row), uint64(c.Moment(key).At(int64(row))), 0)
		}
	}
	c.Handle(sim.Stimulate, sim.Once(0), func(sim.Event) error {
		mask.Rows = c.Trial().Stimuli
		c.Pool.Go(mask.Rows, 2*layer.Size, draw)
		return nil
	})
}
