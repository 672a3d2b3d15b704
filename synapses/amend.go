package synapses

import (
	"slices"

	"github.com/etasim/etasim/internal/columns"
	"github.com/etasim/etasim/sim/units"
)

// Amended is called on a generated table once an amendment has changed some of
// its keys. Generated starting weights give way to the wiring that it asks for.
func (d *Projection) Amended(given []string) {
	drawsOwn := slices.ContainsFunc(given, func(key string) bool {
		return key == "weight" || key == "deviation" || key == "per_fan_in"
	})
	if !drawsOwn && listsWeights(d.Connect) {
		d.Weight = units.Weight{}
		d.Deviation = units.Weight{}
		d.PerFanIn = false
	}
	_, allToAll := d.Connect.(*AllToAll)
	complete := allToAll && d.hasAutapses()
	if d.Distribution == "orthogonal" && !complete && !slices.Contains(given, "distribution") {
		d.Distribution = "normal"
	}
}

func listsWeights(connector Connector) bool {
	switch c := connector.(type) {
	case *List:
		return c.Weights != nil
	case *File:
		return columns.FileHas(c.Path, "pre", weightColumns...)
	}
	return false
}
