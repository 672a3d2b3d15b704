package lesions

import (
	"maps"
	"slices"
	"strings"

	"github.com/etasim/etasim/modulators"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/labelled"
)

func init() {
	sim.Register("lesion", func() modulators.Effect { return &Lesion{Phase: Phase{"both"}} })
}

// Lesion scales what projections deliver, and keeps their weights.
type Lesion struct {
	// The projections, by name or by role. A role is what follows the last dot of
	// a name, such as backward, but that of a projection from the label is label.
	Projections []string `toml:"projections" is:"required one-or-many"`
	// What is left of them. Above 1 they are strengthened.
	Factor float64 `toml:"factor" range:"[0,)"`
	Phase
}

func role(p *sim.Projection) string {
	if p.Source.IsInput() && p.Source.Name == string(labelled.Label) {
		return "label"
	}
	return p.Name[strings.LastIndex(p.Name, ".")+1:]
}

func (l *Lesion) changes(_ *sim.Component, circuit *Circuit) ([]change, error) {
	known := map[string]bool{}
	found := map[string]bool{}
	var changes []change
	for _, p := range circuit.Projections {
		known[p.Name] = true
		known[role(p)] = true
		named := false
		for _, word := range l.Projections {
			if strings.EqualFold(word, p.Name) || strings.EqualFold(word, role(p)) {
				found[word] = true
				named = true
			}
		}
		if named {
			t := circuit.target(p.Component, "projection", "lesion", 1, 1)
			p.SetFactor(t.matrix)
			changes = append(changes, change{p.Target, t, func(row []float32) { row[0] *= float32(l.Factor) }})
		}
	}
	for _, word := range l.Projections {
		if !found[word] {
			return nil, sim.Refuse("projections", "no projection has the name or role %q (have: %s)", word, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return changes, nil
}
