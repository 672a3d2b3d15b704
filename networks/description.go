// Package networks turns a description into populations, projections, channels
// and rules on an engine.
package networks

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/kinds"
	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/modulators"
	_ "github.com/etasim/etasim/neurons" // registers the neuron models
	"github.com/etasim/etasim/plasticity"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
	"github.com/etasim/etasim/synapses"
)

// Description holds the tables that describe a network. Each map's keys are
// names of the user's choice.
type Description struct {
	Network    Definition                        `toml:"network"`
	Neuron     map[string]sim.NeuronModel        `toml:"neuron"`
	Population map[string]*Population            `toml:"population"`
	Projection map[string]*synapses.Projection   `toml:"projection"`
	Modulator  map[string]*modulators.Modulator  `toml:"modulator"`
	Plasticity map[string]sim.Rule               `toml:"plasticity"`
	Disruption map[string]*modulators.Disruption `toml:"disruption"`
	// The [disruption.NAME] tables that apply, in order. Default: all, by name.
	Disruptions []string `toml:"disruptions" names:"disruption" is:"one-or-many"`
}

// Definition is the [network] table.
type Definition struct {
	Shorthand
	// A NumPy archive of starting weights, such as a run's weights.npz. A
	// projection that it does not name keeps its random weights.
	Weights string `toml:"weights" is:"path"`
}

// Population describes a group of neurons: a [population.NAME] table. A table
// without size or neuron amends the population of that name that [network] stands for.
type Population struct {
	sim.Amendment
	// The number of neurons.
	Size int `toml:"size" range:"[1,100000000]" is:"required"`
	// The [neuron.NAME] table that they follow.
	Neuron string `toml:"neuron" names:"neuron" is:"required"`
	// Whether their surprise counts when a label is chosen.
	Readout bool `toml:"readout"`
	// Follow Dale's law, with this share of inhibitory neurons, which are the last.
	// Each neuron's outgoing weights then keep its sign. Default: weights of either sign.
	Inhibitory *float64 `toml:"inhibitory" range:"[0,1]"`
	// The mean rate, over 100 ms, at which the run stops as a runaway. Default:
	// 80% of the most that the model can fire, if the population feeds back on itself.
	MaxRate *units.Frequency `toml:"max_rate" range:"(0,)"`
}

// SetDefaults sets what a table may leave out.
func (p *Population) SetDefaults() { p.Readout = true }

// Expanded returns the same network without its shorthand, and the tables that
// do not go with that shorthand.
func (d *Description) Expanded(features int) (Description, sim.Problems) {
	expanded := *d
	expanded.Network.Shorthand = new(Custom)
	populations, projections := cmp.Or(d.Network.Shorthand, expanded.Network.Shorthand).Expand(features)
	var problems sim.Problems
	expanded.Population = union(populationRole, populations, d.Population, &problems)
	expanded.Projection = union(projectionRole, projections, d.Projection, &problems)
	return expanded, problems
}

// union returns the tables that a shorthand generates, as the given ones amend
// them, and the other given ones.
func union[T any](family string, generated, given map[string]*T, problems *sim.Problems) map[string]*T {
	all := map[string]*T{}
	maps.Copy(all, generated)
	for _, name := range Names(given) {
		key := tableKey(family, name)
		missing := schema.Missing(given[name])
		switch {
		case generated[name] == nil:
			all[name] = given[name]
			for _, required := range missing {
				problems.Add(key+"."+required, "is missing%s", amendable(name, generated))
			}
		case len(missing) == 0:
			problems.Add(key, "is already defined by [network]; to change it, give only the keys that differ")
		default:
			all[name] = schema.Amend(generated[name], given[name])
		}
	}
	return all
}

// amendable ends the message about an incomplete table, which may have been meant to amend one.
func amendable[T any](name string, generated map[string]*T) string {
	if len(generated) == 0 {
		return ""
	}
	return ", and [network] has no such table to amend: " + schema.Unknown("name", name, Names(generated)).Error()
}

// Names returns a map's keys in the order in which tables are built: by name,
// with "layer2" before "layer10". The order in a file thus never matters.
func Names[T any](tables map[string]T) []string {
	return slices.SortedFunc(maps.Keys(tables), func(a, b string) int {
		stemA, numberA := firstNumber(a)
		stemB, numberB := firstNumber(b)
		return cmp.Or(cmp.Compare(stemA, stemB), cmp.Compare(len(numberA), len(numberB)), cmp.Compare(a, b))
	})
}

// firstNumber returns what precedes a name's first digits, and those digits.
func firstNumber(name string) (stem, digits string) {
	const decimal = "0123456789"
	start := strings.IndexAny(name, decimal)
	if start < 0 {
		return name, ""
	}
	return name[:start], strings.TrimSuffix(name[start:], strings.TrimLeft(name[start:], decimal))
}

// Optimizers returns the kinds of optimiser that the projections learn with.
func (d *Description) Optimizers() (names []string) {
	expanded, _ := d.Expanded(1)
	for _, p := range expanded.Projection {
		if rule, ok := d.Plasticity[p.Plasticity].(interface{ Descends() *plasticity.Descent }); ok {
			names = append(names, kinds.NameOf(reflect.ValueOf(&rule.Descends().Optimizer).Elem()))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
