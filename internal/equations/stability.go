package equations

import "github.com/etasim/etasim/internal/equations/formula"

// stableSteps has, for each explicit method, the most time constants that a step can span before errors grow.
var stableSteps = map[string]float64{"euler": 2, "rk2": 2, "rk4": 2.785}

// CheckStability refuses a step of h at which [System.Integrate]'s method makes a
// decay grow. A reset would hide that, as spikes. It knows the decays that are linear
// with the other variables as they start. Least returns a formula's least value over the lanes.
func (s *System) CheckStability(variables []*Variable, h float64, least func(*formula.Node) float64) {
	limit, isExplicit := stableSteps[s.method]
	if !isExplicit {
		return
	}
	for _, v := range variables {
		others := map[*node]*node{}
		for _, other := range s.Variables {
			if other != v {
				others[other.Node] = other.Initial
			}
		}
		line, linear := s.Linear(s.Substitute(others, v.Derivative)[0], v.Node)
		if !linear || line.Slope.Varies&formula.ByTime != 0 {
			continue
		}
		rate := -least(line.Slope)
		if rate*h >= limit {
			s.RefuseLine(v, "%s has a time constant of %.3gms, for which %s is unstable at steps of %vms; shorten dt, "+
				"or without noise use \"exponential_euler\"", v.Name, 1/rate, s.method, h)
		}
	}
}
