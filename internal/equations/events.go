package equations

import (
	"slices"

	"github.com/etasim/etasim/internal/equations/formula"
)

// Solve returns the change of an event-driven variable over any time h, in closed form.
//
// Its equation must be dx/dt = a·x + b, with a constant between events. The term b
// may be a polynomial in other such variables, whose own b is constant. Each of
// those relaxes exponentially, so b is a sum of exponentials.
func (s *System) Solve(v *Variable, h *formula.Node) *formula.Node {
	line, solvable := s.relaxation(v)
	var courses []formula.Pair
	if solvable {
		courses = s.Expand(line.Intercept, formula.Expansion{Leaf: s.course, Join: func(a, b *node) *node { return s.Add(a, b) }, One: s.Number(0)})
	}
	if courses == nil {
		s.RefuseLine(v, "d%s/dt cannot be solved between events: it must be linear in %[1]s, and may be driven only by "+
			"products of event-driven variables that decay on their own; mark it (clock-driven) instead", v.Name)
		return s.Number(0)
	}
	a := line.Slope
	change := s.Mul(v.Node, s.Expm1(s.Mul(a, h)))
	for _, course := range courses {
		// ∫exp(a·(h-s))·exp(rate·s) ds, written so that no part of it overflows.
		rate := course.Second
		slower := s.Exp(s.Mul(s.Max(a, rate), h))
		gap := s.Scale(-1, s.Abs(s.Sub(a, rate)))
		change = s.Add(change, s.Mul(course.First, s.Mul(slower, s.Integral(gap, h))))
	}
	return change
}

// moves reports whether a formula can change between events.
func (s *System) moves(n *node) bool {
	return slices.ContainsFunc(formula.Leaves(n), func(leaf *node) bool {
		stands := func(v *Variable) bool { return v.Node == leaf && v.Derivative == nil }
		return leaf.Varies != formula.ByLane && !slices.ContainsFunc(s.Variables, stands)
	})
}

// relaxation returns a and b of dx/dt = a·x + b, if a is constant between events.
func (s *System) relaxation(v *Variable) (formula.Line, bool) {
	line, linear := s.Linear(v.Derivative, v.Node)
	return line, linear && !s.moves(line.Slope)
}

// course returns a constant, or a variable that relaxes on its own, as pairs of amplitude and rate.
func (s *System) course(n *node) []formula.Pair {
	if !s.moves(n) {
		return []formula.Pair{{First: n, Second: s.Number(0)}}
	}
	i := slices.IndexFunc(s.Variables, func(v *Variable) bool { return v.Node == n && v.Flag == EventDriven })
	if i < 0 {
		return nil
	}
	line, solvable := s.relaxation(s.Variables[i])
	if !solvable || line.Slope.Is(0) || s.moves(line.Intercept) {
		return nil
	}
	rest := s.Scale(-1, s.Div(line.Intercept, line.Slope))
	return []formula.Pair{{First: rest, Second: s.Number(0)}, {First: s.Sub(n, rest), Second: line.Slope}}
}
