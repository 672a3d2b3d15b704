package networks

import (
	"fmt"
	"slices"

	"github.com/etasim/etasim/modulators"
	"github.com/etasim/etasim/sim"
)

// vetter is a neuron model that can tell when one of its keys has no effect on
// the populations that follow it.
type vetter interface {
	Vet(populations []*sim.Population) error
}

// Vet refuses what can run in a built network, but would not do what it says.
// Rules and recorders must have been attached.
func (d *Description) Vet(n *Network) error {
	var problems sim.Problems
	following := map[string][]*sim.Population{}
	for _, name := range Names(d.Population) {
		model := d.Population[name].Neuron
		following[model] = append(following[model], n.Populations[name])
	}
	for _, name := range Names(following) {
		if model, ok := d.Neuron[name].(vetter); ok {
			problems.Include(tableKey("neuron", name), model.Vet(following[name]))
		}
	}
	for _, name := range d.ActiveDisruptions() {
		problems.Include(tableKey(disruptionRole, name), vetLayers(d.Disruption[name], n))
	}
	return problems.Err()
}

// CheckFork refuses a network that would cut the weights which it takes over from another.
func (n *Network) CheckFork(trunk *Network) error {
	for _, before := range trunk.stored() {
		after := n.Projection(before.Name)
		for pre := 0; after != nil && pre < before.Source.Size; pre++ {
			low, high := before.Bounds(pre)
			newLow, newHigh := after.Bounds(pre)
			if newLow > low || newHigh < high {
				return fmt.Errorf("narrows the bounds or the signs of projection %q, which would cut the weights that the trunk has learned; "+
					"set that for the whole experiment, or sweep it", before.Name)
			}
		}
	}
	return nil
}

// vetLayers refuses a disruption at a population which its channel does not reach.
func vetLayers(d *modulators.Disruption, n *Network) error {
	channel, ok := n.Channels[d.Modulator].(*modulators.Channel)
	if !ok || len(channel.Listeners()) == 0 {
		return nil
	}
	for _, layer := range d.Layers {
		if !slices.Contains(channel.Listeners(), layer) {
			return sim.Refuse("layers", "nothing at %q listens to %q, so there is nothing to disrupt there (have: %v)", layer, d.Modulator, channel.Listeners())
		}
	}
	return nil
}
