package equations

import (
	"math"
	"slices"

	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/sim"
)

// step holds some differential equations on their way through one step.
type step struct {
	*System
	variables   []*Variable
	derivatives []*node
	h           float64
}

// Integrate returns the change of each of some variables over a time h, by the
// model's method. Those that stand still while refractory do so where free is not
// positive, as far as the others can tell; holding them is left to the caller.
func (s *System) Integrate(variables []*Variable, h float64, free *formula.Node) []*formula.Node {
	st := step{System: s, variables: variables, h: h}
	for _, v := range variables {
		st.derivatives = append(st.derivatives, v.Derivative)
	}
	noise := noiseIn(st.derivatives...)
	switch {
	case len(variables) == 0 && s.method != "":
		s.note(sim.Refuse("method", "has no differential equation to integrate"))
		return nil
	case len(noise) > 0 && s.method != "" && s.method != "euler":
		s.note(sim.Refuse("method", "%q cannot integrate the noise xi; use \"euler\"", s.method))
		return st.euler()
	case len(noise) > 0:
		s.method = "euler"
		return st.stochastic(noise)
	}
	switch s.method {
	case "euler":
		return st.euler()
	case "exponential_euler":
		return st.exponentialEuler()
	case "rk2":
		st = st.holding(free)
		return st.scaled(h, st.after(0.5, st.derivatives))
	case "rk4":
		return st.holding(free).rungeKutta()
	}
	changes, obstacle := st.exactWhile(free)
	if obstacle == nil {
		return changes
	}
	if s.method == "exact" {
		s.note(obstacle)
	}
	s.method = "euler"
	return st.euler()
}

func (st step) scaled(factor float64, formulas []*node) []*node {
	scaled := make([]*node, len(formulas))
	for i, f := range formulas {
		scaled[i] = st.Scale(factor, f)
	}
	return scaled
}

func (st step) euler() []*node { return st.scaled(st.h, st.derivatives) }

// holding returns the same equations, with those that are refractory standing still.
func (st step) holding(free *node) step {
	st.derivatives = slices.Clone(st.derivatives)
	for i, v := range st.variables {
		if v.Flag == UnlessRefractory {
			st.derivatives[i] = st.Where(free, st.derivatives[i], st.Number(0))
		}
	}
	return st
}

// after returns the derivatives a share of the step later, if the variables follow some slopes.
func (st step) after(share float64, slopes []*node) []*node {
	t := st.Input(TimeInput, formula.ByTime)
	moved := map[*node]*node{t: st.Affine(1, t, share*st.h)}
	for i, v := range st.variables {
		moved[v.Node] = st.Rounded(st.Add(v.Node, st.Scale(share*st.h, st.Rounded(slopes[i]))))
	}
	return st.Substitute(moved, st.derivatives...)
}

func (st step) rungeKutta() []*node {
	k1 := st.derivatives
	k2 := st.after(0.5, k1)
	k3 := st.after(0.5, k2)
	k4 := st.after(1, k3)
	changes := make([]*node, len(k1))
	for i := range changes {
		middle := st.Add(st.Rounded(k2[i]), st.Rounded(k3[i]))
		changes[i] = st.Scale(st.h/6, st.Rounded(st.Add(st.Rounded(k1[i]), st.Scale(2, middle), st.Rounded(k4[i]))))
	}
	return changes
}

// exponentialEuler solves each equation exactly, as if the other variables stood still.
func (st step) exponentialEuler() []*node {
	changes := make([]*node, len(st.variables))
	for i, v := range st.variables {
		line, linear := st.Linear(st.derivatives[i], v.Node)
		if !linear {
			st.RefuseLine(v, "exponential_euler needs d%s/dt to be linear in %[1]s; use \"euler\" or \"rk4\"", v.Name)
		}
		changes[i] = st.Mul(st.derivatives[i], st.Integral(line.Slope, st.Number(st.h)))
	}
	return changes
}

// stochastic is the method of Euler and Maruyama. Where the size of the noise
// depends on a variable, it is averaged over the step as in Heun's method, which
// reads the equation in Stratonovich's sense.
func (st step) stochastic(noise []*node) []*node {
	kicks := map[*node]*node{}
	silence := map[*node]*node{}
	for _, xi := range noise {
		kicks[xi] = st.Scale(1/math.Sqrt(st.h), st.Normal(xi.Name, formula.Always))
		silence[xi] = st.Number(0)
	}
	pushes := make([]*node, len(st.variables))
	moved := map[*node]*node{}
	for i, v := range st.variables {
		pushes[i] = st.Number(0)
		for _, xi := range noise {
			line, linear := st.Linear(st.derivatives[i], xi)
			if !linear || HasNoise(line.Slope) {
				st.RefuseLine(v, "d%s/dt must be linear in the noise xi", v.Name)
			}
			pushes[i] = st.Add(pushes[i], st.Mul(line.Slope, st.Scale(st.h, kicks[xi])))
		}
		moved[v.Node] = st.Add(v.Node, pushes[i])
	}
	later := st.Substitute(moved, pushes...)
	changes := st.scaled(st.h, st.Substitute(silence, st.derivatives...))
	for i := range changes {
		changes[i] = st.Add(changes[i], st.Scale(0.5, pushes[i]), st.Scale(0.5, later[i]))
	}
	return changes
}
