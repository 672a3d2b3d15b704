package equations

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/etasim/etasim/internal/equations/formula"
)

// maxVaryingSystem is the most coupled equations that are solved for each neuron apart.
const maxVaryingSystem = 12

// exactWhile solves a linear system twice: as it is, and with the variables that
// are refractory standing still. The error says why there is no exact solution.
func (st step) exactWhile(free *node) ([]*node, error) {
	matrix, err := st.coefficients()
	if err != nil {
		return nil, err
	}
	changes := st.exact(matrix, "free")
	still := st.holding(st.Number(0))
	stillMatrix, _ := still.coefficients()
	stillChanges := still.exact(stillMatrix, "refractory")
	reaches := closure(matrix)
	for i, v := range st.variables {
		for j, other := range st.variables {
			if v.Flag != UnlessRefractory && other.Flag == UnlessRefractory && reaches[i][j] {
				changes[i] = st.Where(free, changes[i], stillChanges[i])
				break
			}
		}
	}
	return changes, nil
}

// coefficients returns the matrix A of dx/dt = A·x + b, where b holds still during a step.
func (st step) coefficients() ([][]*node, error) {
	matrix := make([][]*node, len(st.variables))
	var changing, varying *Variable
	coupled := false
	for i, v := range st.variables {
		leaves := formula.Leaves(st.derivatives[i])
		if slices.Contains(leaves, st.Input(TimeInput, formula.ByTime)) {
			return nil, notExact(v, "it depends on t")
		}
		matrix[i] = slices.Repeat([]*node{st.Number(0)}, len(st.variables))
		for j, other := range st.variables {
			if !slices.Contains(leaves, other.Node) {
				continue
			}
			line, linear := st.Linear(st.derivatives[i], other.Node)
			if !linear || st.DependsOn(line.Slope, st.variables) != nil {
				return nil, notExact(v, "it is not linear in "+other.Name)
			}
			matrix[i][j] = line.Slope
			coupled = coupled || i != j
			if line.Slope.Varies&formula.ByTime != 0 {
				changing = v
			} else if line.Slope.Varies == formula.ByLane {
				varying = v
			}
		}
	}
	switch {
	case coupled && changing != nil:
		return nil, notExact(changing, "the equations are coupled, and its coefficients change in time")
	case coupled && varying != nil && len(matrix) > maxVaryingSystem:
		return nil, notExact(varying, fmt.Sprintf("its coefficients differ between neurons, in more than %d equations", maxVaryingSystem))
	}
	return matrix, nil
}

func notExact(v *Variable, reason string) error {
	return v.line.name.refuse("d%s/dt has no exact solution here, as %s; choose another method", v.Name, reason)
}

// closure reports for each pair of variables whether the first depends on the second, directly or not.
func closure(matrix [][]*node) [][]bool {
	reaches := make([][]bool, len(matrix))
	for i, row := range matrix {
		for j, coefficient := range row {
			reaches[i] = append(reaches[i], i == j || !coefficient.Is(0))
		}
	}
	for via := range matrix {
		for i := range matrix {
			for j := range matrix {
				reaches[i][j] = reaches[i][j] || reaches[i][via] && reaches[via][j]
			}
		}
	}
	return reaches
}

// exact returns the changes Φ·dx/dt, where Φ = ∫exp(A·s) ds over the step (Rotter and Diesmann 1999).
func (st step) exact(matrix [][]*node, label string) []*node {
	n := len(matrix)
	entries := slices.Concat(matrix...)
	reaches := closure(matrix)
	integral := propagator{n: n, h: st.h}
	changes := make([]*node, n)
	for i := range matrix {
		alone := !slices.Contains(reaches[i][:i], true) && !slices.Contains(reaches[i][i+1:], true)
		if alone {
			changes[i] = st.Mul(st.derivatives[i], st.Integral(matrix[i][i], st.Number(st.h)))
			continue
		}
		var terms []*node
		for j := range matrix {
			if reaches[i][j] {
				entry := func(a []float64) float64 { return integral.of(a).At(i, n+j) }
				terms = append(terms, st.Mul(st.External(fmt.Sprint(label, " propagator ", i, j), entry, entries...), st.derivatives[j]))
			}
		}
		changes[i] = st.Add(terms...)
	}
	return changes
}

// propagator finds Φ as the upper right quarter of exp([A I; 0 0]·h), and remembers the last.
type propagator struct {
	n      int
	h      float64
	last   []float64
	result mat.Dense
}

func (p *propagator) of(a []float64) *mat.Dense {
	if slices.Equal(a, p.last) {
		return &p.result
	}
	p.last = slices.Clone(a)
	augmented := mat.NewDense(2*p.n, 2*p.n, nil)
	for i := range p.n {
		augmented.Set(i, p.n+i, p.h)
		for j := range p.n {
			augmented.Set(i, j, p.h*a[i*p.n+j])
		}
	}
	if mat.Norm(augmented, 1) < math.MaxFloat32 && !slices.ContainsFunc(a, math.IsNaN) {
		p.result.Exp(augmented)
	} else {
		p.result.Scale(math.NaN(), augmented)
	}
	return &p.result
}
