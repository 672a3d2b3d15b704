package networks

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/synapses"
)

func init() { sim.Register("iff", func() Shorthand { return new(IFF) }) }

// IFF is the Inverted Forward-Forward network of Smith et al. 2025: populations
// layer1 to layerN, with the image below the first and the label above the last.
// Each has three projections: layerK.forward from below, layerK.backward from
// above, and layerK.lateral from itself. Those between layers are normalised.
type IFF struct {
	// The width of each layer, from the bottom.
	Layers []int `toml:"layers" range:"[1,1000000]" is:"required"`
	// The [neuron.NAME] table of all layers, or a list with one for each.
	Neuron []string `toml:"neuron" names:"neuron" is:"required one-or-many repeatable"`
	// The [neuron.NAME] table of a population "encoder", which takes the image one
	// to one and stands in for it, say as Poisson spikes. Default: none.
	Encoder string `toml:"encoder" names:"neuron" is:"optional"`
	// The [plasticity.NAME] table of all projections. Default: none.
	Plasticity string `toml:"plasticity" names:"plasticity" is:"optional"`
	// Follow Dale's law, with this share of inhibitory neurons in every layer.
	// The weights from the image, its encoder and the label stay free. Default: weights of either sign.
	Inhibitory *float64 `toml:"inhibitory" range:"[0,1]"`
	// Factors on the paper's starting weights. A key is one projection's name,
	// or a role: forward, backward, lateral, or label for the top layer's backward.
	Scale map[string]float64 `toml:"scale" range:"[0,)"`
	// Factors on the learning rate, with the same keys.
	RateFactor map[string]float64 `toml:"rate_factor" range:"[0,)"`
}

// startingWeights are the authors', by role. Each deviation is still to be
// divided by the square root of the fan-in.
var startingWeights = map[string]struct {
	distribution string
	deviation    float64
}{
	"forward":  {"uniform", math.Sqrt2},
	"backward": {"uniform", 0.05 * math.Sqrt(700.0/3)},
	"lateral":  {"orthogonal", math.Sqrt2},
	"label":    {"normal", 3 * math.Sqrt2},
}

func layerName(i int) string { return "layer" + strconv.Itoa(i+1) }

// Expand implements [Shorthand].
func (n *IFF) Expand(features int) (map[string]*Population, map[string]*synapses.Projection) {
	populations := map[string]*Population{}
	projections := map[string]*synapses.Projection{}
	bottom := Image
	if n.Encoder != "" {
		bottom = "encoder"
		populations[bottom] = &Population{Size: features, Neuron: n.Encoder}
		projections[bottom+".forward"] = identity(Image, bottom, 1)
	}
	for i, size := range n.Layers[:min(len(n.Layers), MaxLayers)] {
		layer := layerName(i)
		populations[layer] = &Population{Size: size, Readout: true, Inhibitory: n.Inhibitory}
		if len(n.Neuron) > 0 {
			populations[layer].Neuron = n.Neuron[i%len(n.Neuron)]
		}
		below := layerName(i - 1)
		above := layerName(i + 1)
		aboveRole := "backward"
		if i == 0 {
			below = bottom
		}
		if i == len(n.Layers)-1 {
			above = Label
			aboveRole = "label"
		}
		projections[layer+".forward"] = n.projection(layer+".forward", "forward", below, layer)
		projections[layer+".backward"] = n.projection(layer+".backward", aboveRole, above, layer)
		projections[layer+".lateral"] = n.projection(layer+".lateral", "lateral", layer, layer)
	}
	return populations, projections
}

func (n *IFF) projection(name, role, from, to string) *synapses.Projection {
	p := newProjection(from, to)
	p.Normalize = strings.HasPrefix(from, "layer")
	p.Plasticity = n.Plasticity
	p.RateFactor = factor(n.RateFactor, name, role)
	p.Distribution = startingWeights[role].distribution
	p.PerFanIn = true
	p.Deviation.Value = startingWeights[role].deviation * factor(n.Scale, name, role)
	return p
}

// factor returns the value of the first key that has one, or else 1.
func factor(factors map[string]float64, keys ...string) float64 {
	for _, key := range keys {
		for given, value := range factors {
			if strings.EqualFold(given, key) {
				return value
			}
		}
	}
	return 1
}

// Validate checks the keys against one another.
func (n *IFF) Validate() error {
	var problems sim.Problems
	problems.Include("", checkDepth(n.Layers))
	if len(n.Neuron) != 1 && len(n.Neuron) != len(n.Layers) {
		problems.Add("neuron", "names %d models for %d layers (want one, or one for each)", len(n.Neuron), len(n.Layers))
	}
	_, projections := n.Expand(1)
	known := append(slices.Sorted(maps.Keys(startingWeights)), Names(projections)...)
	for table, factors := range map[string]map[string]float64{"scale": n.Scale, "rate_factor": n.RateFactor} {
		for _, key := range Names(factors) {
			if _, ok := schema.Match(key, known); !ok {
				problems.Include(tableKey(table, key), schema.Unknown("role or projection", key, known))
			}
		}
	}
	return problems.Err()
}
