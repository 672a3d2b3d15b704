package lesions

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/etasim/etasim/modulators"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

func init() {
	all := Cells{Phase: Phase{"both"}}
	sim.Register("inhibit", func() modulators.Effect { return &Inhibit{Cells: all} })
	sim.Register("stimulate", func() modulators.Effect { return &Stimulate{Cells: all, Amount: units.Weight{Value: 1}} })
}

// Cells holds the keys that choose neurons.
type Cells struct {
	// The populations.
	Populations []string `toml:"populations" names:"population" is:"required one-or-many"`
	// The neurons of each: a share of them, drawn once for the run, or a list, counted from 0. Default: all.
	Neurons Selection `toml:"neurons" is:"or-list"`
	Phase
}

// Selection is a share of neurons, such as 0.5, or a list of them, such as [0, 3].
type Selection string

// UnmarshalText reads either form.
func (s *Selection) UnmarshalText(text []byte) error {
	*s = Selection(text)
	_, _, err := s.parse()
	return err
}

// parse returns a list, or else a share.
func (s Selection) parse() (list []int, share float64, err error) {
	share, err = strconv.ParseFloat(cmp.Or(string(s), "1"), 64)
	if err == nil && share >= 0 && share <= 1 {
		return nil, share, nil
	}
	err = json.Unmarshal([]byte(s), &list)
	if err != nil || len(list) == 0 || slices.Min(list) < 0 {
		return nil, 0, fmt.Errorf("want a share from 0 to 1, or a list of neurons such as [0, 3], not %s", s)
	}
	return list, 0, nil
}

// of returns the chosen neurons of a population, each once. A larger share includes a smaller one.
func (s Selection) of(p *sim.Population, key sim.Key) ([]int, error) {
	list, share, err := s.parse()
	switch {
	case err != nil:
		return nil, sim.Refuse("neurons", "%v", err)
	case list != nil && slices.Max(list) >= p.Size:
		return nil, sim.Refuse("neurons", "has %d, but %q has %d neurons, counted from 0", slices.Max(list), p.Name, p.Size)
	case list != nil:
		return slices.Compact(slices.Sorted(slices.Values(list))), nil
	}
	count := int(math.Round(share * float64(p.Size)))
	if count == 0 && share > 0 {
		return nil, sim.Refuse("neurons", "%v of the %d neurons of %q is none", share, p.Size, p.Name)
	}
	return key.With(p.Name).Rand().Perm(p.Size)[:count], nil
}

// each returns the change that build makes for each population, given its chosen neurons.
func (cells *Cells) each(c *sim.Component, circuit *Circuit, build func(*sim.Population, []int) (change, error)) ([]change, error) {
	var changes []change
	for _, name := range cells.Populations {
		p := circuit.Populations[name]
		if p.IsInput() {
			return nil, sim.Refuse("populations", "%q is an input, which has no neurons; lesion the projections from it", name)
		}
		neurons, err := cells.Neurons.of(p, c.Key("neurons"))
		if err != nil {
			return nil, err
		}
		built, err := build(p, neurons)
		if err != nil {
			return nil, err
		}
		changes = append(changes, built)
	}
	return changes, nil
}

// Inhibit silences neurons, as an inhibitory opsin does. Their activity is
// zero, or they emit no spikes.
type Inhibit struct {
	Cells
	// Lower their drive by this instead: a number, or a current such as "200pA". Default: silence them.
	Amount *units.Weight `toml:"amount"`
}

func (in *Inhibit) changes(c *sim.Component, circuit *Circuit) ([]change, error) {
	return in.each(c, circuit, func(p *sim.Population, neurons []int) (change, error) {
		if in.Amount != nil {
			return inject(circuit, p, neurons, *in.Amount, -1)
		}
		t := circuit.target(p.Component, "population", "spared", p.Size, 1)
		p.Spared = t.matrix
		return change{p, t, func(row []float32) {
			for _, neuron := range neurons {
				row[neuron] = 0
			}
		}}, nil
	})
}

// Stimulate adds to the drive of neurons, as an excitatory opsin or an electrode does.
type Stimulate struct {
	Cells
	// What it adds: a number, or a current such as "200pA". A drive of 1 gives a
	// rate unit an activity of 1, and makes a lif neuron without leak fire at its unit_rate.
	Amount units.Weight `toml:"amount"`
}

func (s *Stimulate) changes(c *sim.Component, circuit *Circuit) ([]change, error) {
	return s.each(c, circuit, func(p *sim.Population, neurons []int) (change, error) {
		return inject(circuit, p, neurons, s.Amount, 1)
	})
}

// inject returns the change that adds an amount, with a sign, to the drive of some neurons.
func inject(circuit *Circuit, p *sim.Population, neurons []int, amount units.Weight, sign float64) (change, error) {
	drive := sign * amount.Value
	switch {
	case p.IgnoresDrive:
		return change{}, sim.Refuse("populations", "%q takes no drive", p.Name)
	case p.NoDrive != "":
		return change{}, sim.Refuse("populations", "%q takes no drive: %s", p.Name, p.NoDrive)
	case amount.Value < 0 || amount.Value > math.MaxFloat32:
		return change{}, sim.Refuse("amount", "%v is negative or too large; the kind gives the sign", amount)
	case amount.Unit == "pA" && p.DrivePerPicoampere > 0:
		drive *= p.DrivePerPicoampere
	case amount.Unit != "":
		return change{}, sim.Refuse("amount", "%v has a unit that %q does not take; give a plain number", amount, p.Name)
	}
	t := circuit.target(p.Component, "population", "injected", p.Size, 0)
	p.Injected = t.matrix
	return change{p, t, func(row []float32) {
		for _, neuron := range neurons {
			row[neuron] += float32(drive)
		}
	}}, nil
}
