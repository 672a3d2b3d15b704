package networks

import (
	"strconv"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
	"github.com/etasim/etasim/synapses"
)

func init() { sim.Register("pcn", func() Shorthand { return &PCN{Scale: 0.5, LabelRateFactor: 1} }) }

// PCN is the predictive coding network of appendix C of the paper (Rao and
// Ballard 1999). Each layer of value units predicts the one below, down to the
// image, and the label predicts the top one. Inference and learning descend
//
//	L = ½ Σ |e_i|²        e_i = x_i - φ(x_{i+1}·B_i)
//
// The populations are value1 to valueN and error0 to errorN, and B_i is
// errorI.prediction. Errors lag values by a tick, and values lag errors.
type PCN struct {
	// The width of each layer of value units, from the bottom.
	Layers []int `toml:"layers" range:"[1,1000000]" is:"required"`
	// The [neuron.NAME] table of the value units.
	Value string `toml:"value" names:"neuron" is:"required"`
	// The [neuron.NAME] table of the error units.
	Error string `toml:"error" names:"neuron" is:"required"`
	// The [plasticity.NAME] table of the predictions. Default: none.
	Plasticity string `toml:"plasticity" names:"plasticity" is:"optional"`
	// The deviation of the starting weights, times the square root of the fan-in.
	Scale float64 `toml:"scale" range:"[0,)"`
	// A factor on the learning rate of the label's prediction.
	LabelRateFactor float64 `toml:"label_rate_factor" range:"[0,)"`
}

// Validate checks the depth.
func (n *PCN) Validate() error { return checkDepth(n.Layers) }

// Expand implements [Shorthand].
func (n *PCN) Expand(features int) (map[string]*Population, map[string]*synapses.Projection) {
	populations := map[string]*Population{}
	projections := map[string]*synapses.Projection{}
	sizes := append([]int{features}, n.Layers[:min(len(n.Layers), MaxLayers)]...)
	for i, size := range sizes {
		value := "value" + strconv.Itoa(i)
		errors := "error" + strconv.Itoa(i)
		above := "value" + strconv.Itoa(i+1)
		if i == 0 {
			value = Image
		} else {
			populations[value] = &Population{Size: size, Neuron: n.Value}
			projections[value+".error"] = identity(errors, value, -1)
		}
		if i == len(sizes)-1 {
			above = Label
		}
		prediction := newProjection(above, errors)
		prediction.Receptor = "prediction"
		prediction.Reciprocal = above != Label
		prediction.Plasticity = n.Plasticity
		prediction.Deviation = units.Weight{Value: n.Scale}
		prediction.PerFanIn = true
		if above == Label {
			prediction.RateFactor = n.LabelRateFactor
		}
		populations[errors] = &Population{Size: size, Neuron: n.Error, Readout: true}
		projections[errors+".target"] = identity(value, errors, 1)
		projections[errors+".prediction"] = prediction
	}
	return populations, projections
}

// Groups returns the populations that make up each layer, by its name.
func (n *PCN) Groups() map[string][]string {
	groups := map[string][]string{}
	for i := range n.Layers {
		number := strconv.Itoa(i + 1)
		groups["total"+number] = []string{"error" + number, "value" + number}
	}
	return groups
}
