package equations

import (
	"math"
	"slices"

	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
)

// maxStepsPerTau is the most steps in a variable's time constant for which float32
// will do. With more, a step's change comes so near the rounding of the variable
// that it drifts, and at last stalls.
const maxStepsPerTau = 500

// fineStep is the step, in ms, below which every variable is taken to be that slow at times.
const fineStep = 0.05

// IsSlow reports whether a variable needs a remainder at steps of h. It judges by
// the time constant at the start, both with the other variables as they start, and without them.
func (s *System) IsSlow(v *Variable, h float64) bool {
	differs := func(leaf *node) bool { return leaf.Varies == formula.ByLane }
	if h < fineStep || slices.ContainsFunc(formula.Leaves(v.Derivative), differs) {
		return true
	}
	start := map[string]float64{}
	for _, other := range s.Variables {
		start[other.Node.Name] = formula.NewEvaluator(other.Initial).Evaluate(func(string) float64 { return 0 }, 0)[0]
	}
	derivative := formula.NewEvaluator(v.Derivative)
	own := v.Node.Name
	for _, point := range []map[string]float64{start, {own: start[own]}} {
		at := func(shift float64) float64 {
			return derivative.Evaluate(func(name string) float64 {
				if name == own {
					return point[name] + shift
				}
				return point[name]
			}, 0)[0]
		}
		shift := 1e-6 * (1 + math.Abs(start[own]))
		rate := math.Abs(at(shift)-at(0)) / shift
		if !(rate*h*maxStepsPerTau > 0.999) {
			return true
		}
	}
	return false
}

// Compensate gives a variable a remainder.
func (s *System) Compensate(v *Variable) {
	v.Remainder = s.Input("remainder of "+v.Name, formula.Always)
}

// Advance returns the assignments that add a change to a variable, where a condition
// is positive. What rounding takes goes into its remainder, if it has one, and is
// added with the next change (Kahan 1965).
func (s *System) Advance(v *Variable, change, condition *formula.Node) []formula.Assignment {
	if v.Remainder == nil {
		line, linear := s.Linear(change, v.Node)
		decays := linear && line.Intercept.Is(0) && line.Slope.Varies == formula.Never
		if !decays { // which is one multiplication
			change = s.Rounded(change)
		}
		return []formula.Assignment{{To: v.Node, Value: s.Where(condition, s.Add(v.Node, change), v.Node)}}
	}
	owed := s.Rounded(s.Where(condition, s.Add(s.Rounded(change), v.Remainder), s.Number(0)))
	next := s.Rounded(s.Add(v.Node, owed))
	return []formula.Assignment{
		{To: v.Node, Value: next},
		{To: v.Remainder, Value: s.Sub(owed, s.Rounded(s.Sub(next, v.Node)))},
	}
}

// maxRawTicks is the time up to which float32 tells t to a quarter of a tick.
const maxRawTicks = 1 << 22

// GuardTime refuses a run that is too long for a program that takes t itself as
// float32, to store it or to mix it with a neuron's own values. Where trials follow
// one another without a reset, it stops the run once it gets that long.
func (s *System) GuardTime(c *sim.Component, program *formula.Program) {
	t := s.Input(TimeInput, formula.ByTime)
	takesTime := slices.ContainsFunc(program.Moments(), func(moment *node) bool {
		line, linear := s.Linear(moment, t)
		return linear && !line.Slope.Is(0)
	})
	if !takesTime {
		return
	}
	err := sim.Refuse("model", "stores t, or mixes it with values that differ between neurons, which float32 cannot do beyond %v; "+
		`let a variable count the time since an event, as in "dage/dt = 1 : second"`, c.Time(maxRawTicks))
	if c.Length > maxRawTicks {
		s.note(err)
	}
	if c.Continues {
		c.Handle(sim.Observe, sim.Once(0), func(event sim.Event) error {
			if event.At > maxRawTicks {
				return err
			}
			return nil
		})
	}
}
