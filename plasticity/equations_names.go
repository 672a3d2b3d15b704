package plasticity

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// The names of the inputs of a rule's formulas, besides its variables, its modulator and the neurons' signals.
const (
	sourceInput    = "i"
	targetInput    = "j"
	deliveredInput = "delivered"
	elapsedInput   = "elapsed"
	shareInput     = "share"
	strengthInput  = "strength"
	resultInput    = "result"
)

// neuronSignal is a value that each source, or each target, has in each trial.
type neuronSignal struct {
	scope scope
	// reader returns the function that reads a trial's values. Call it while building.
	reader func() func(dst []float32, row int)
}

// surroundings returns the names that a rule can read on a projection.
func (p *rulePlan) surroundings(g *formula.Graph) equations.Scope {
	projection := p.projection
	weights, _, _ := equations.ShownAs(projection.Unit)
	s := equations.NewScope(g, float64(projection.Dt), equations.EventDriven, equations.ClockDriven)
	s.Variables = map[string]equations.Dimension{"w": weights}
	s.Given["i"] = equations.Value{Node: g.Input(sourceInput, formula.ByLane)}
	s.Given["j"] = equations.Value{Node: g.Input(targetInput, formula.ByLane)}
	s.Given["N_pre"] = equations.Value{Node: g.Number(float64(projection.Source.Size))}
	s.Given["N_post"] = equations.Value{Node: g.Number(float64(projection.Target.Size))}
	for key, bound := range map[string]float32{"min": projection.Min, "max": projection.Max} {
		s.Hints["w_"+key] = fmt.Sprintf("stands for the projection's %s, and %q has none", key, projection.Name)
		if !math.IsInf(float64(bound), 0) {
			s.Given["w_"+key] = equations.Value{Node: g.Number(float64(bound)), Dimension: weights}
		}
	}
	if p.Modulator != "" {
		s.Given[p.Modulator] = equations.Value{Node: g.Input(equations.LevelInput(p.Modulator), formula.ByTime)}
	}
	p.offerSignals(g, s, projection.Source, "_pre", perSource)
	p.offerSignals(g, s, projection.Target, "_post", perTarget)
	if !projection.CarriesSpikes {
		p.signals["activity_pre"] = neuronSignal{perSource, p.deliveredReader}
	}
	return s
}

// offerSignals makes a population's signals readable, by their names with a suffix.
func (p *rulePlan) offerSignals(g *formula.Graph, s equations.Scope, population *sim.Population, suffix string, of scope) {
	signals := maps.Clone(population.Signals)
	signals["surprise"] = sim.Signal{Read: func(dst []float32, row int) { tensor.Fill(dst, population.Latest().MeanSquare.At(row, 0)) }}
	for _, name := range slices.Sorted(maps.Keys(signals)) {
		dimension, factor, known := equations.ShownAs(signals[name].Unit)
		if !known {
			continue
		}
		s.Given[name+suffix] = equations.Value{Node: g.Scale(factor, g.Input(name+suffix, formula.Always)), Dimension: dimension}
		s.Hints[name] = fmt.Sprintf("is a neuron's; write %s_pre or %[1]s_post", name)
		p.signals[name+suffix] = neuronSignal{of, func() func([]float32, int) {
			if name == sim.ActivitySignal || name == "surprise" {
				population.WantActivity()
			}
			if signals[name].BeforeReset != nil {
				return signals[name].BeforeReset()
			}
			return signals[name].Read
		}}
	}
}

// deliveredReader reads the activity as the projection delivers it: delayed, and perhaps normalised.
func (p *rulePlan) deliveredReader() func(dst []float32, row int) {
	projection := p.projection
	projection.Keep(0)
	return func(dst []float32, row int) {
		frame := projection.Delivered
		tensor.Scale(dst, projection.Source.Frame(frame).Activity.Row(row), projection.Scale(frame).At(row, 0))
	}
}

// outlet returns what on_pre adds to in order to pass a spike on.
func (p *rulePlan) outlet() equations.Outlet {
	if !p.projection.CarriesSpikes {
		return equations.Outlet{}
	}
	names := []string{deliveredInput}
	receptor := p.projection.Receptor
	if receptor != "" {
		names = []string{receptor + "_post", receptor, deliveredInput}
	}
	return equations.Outlet{Value: equations.Value{Node: p.Input(deliveredInput, formula.Always), Dimension: p.weight.Dimension}, Names: names}
}
