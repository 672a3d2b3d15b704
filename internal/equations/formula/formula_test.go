package formula

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/etasim/etasim/sim"
)

// onMachine runs a program on named vectors, and returns the lanes that it lists.
func onMachine(p *Program, vectors map[string][]float32, lanes int, time float64) []int32 {
	r := p.NewRunner()
	for number, n := range p.Vectors {
		values := vectors[n.Name]
		if n.Varies == ByLane {
			values = make([]float32, lanes)
			for lane := range values {
				values[lane] = float32(NewEvaluator(n).Evaluate(func(name string) float64 { return float64(vectors[name][lane]) }, 0)[0])
			}
		}
		r.Bind(number, values)
	}
	r.At(func(string) float64 { return time }, sim.Seed(1))
	list := make([]int32, lanes)
	listed, _ := r.Run(lanes, 0, list)
	return list[:listed]
}

func TestFunctionsAreWithinAFewRoundings(t *testing.T) {
	g := NewGraph()
	x, y := g.Input("x", Always), g.Input("y", Always)
	cases := map[string]struct {
		node      *Node
		want      func(float64) float64
		low, high float64
		absolute  float64
	}{
		"exp":        {g.Exp(x), math.Exp, -87, 88, 0},
		"expm1":      {g.Expm1(x), math.Expm1, -100, 88, 0},
		"tiny expm1": {g.Expm1(x), math.Expm1, -1e-6, 1e-6, 0},
		"log":        {g.Log(x), math.Log, 1e-3, 4, 0},
		"huge log":   {g.Log(x), math.Log, 1e-30, 1e38, 0},
		"sin":        {g.Sin(x), math.Sin, -1000, 1000, 2e-7},
		"cos":        {g.Cos(x), math.Cos, -10, 10, 2e-7},
		"atan":       {g.Atan(x), math.Atan, -30, 30, 0},
		"floor":      {g.Floor(x), math.Floor, -1e3, 1e3, 0},
		"huge floor": {g.Floor(x), math.Floor, -2e7, 2e7, 0},
		"exprel":     {g.Integral(x, g.Number(1)), func(x float64) float64 { return math.Expm1(x+1e-30) / (x + 1e-30) }, -2, 2, 0},
	}
	const lanes = 4001
	for name, c := range cases {
		vectors := map[string][]float32{"x": make([]float32, lanes), "y": make([]float32, lanes)}
		for i := range lanes {
			vectors["x"][i] = float32(c.low + (c.high-c.low)*float64(i)/(lanes-1))
		}
		onMachine(Compile(Stage{Assignments: []Assignment{{y, c.node}}}), vectors, lanes, 0)
		for i, got := range vectors["y"] {
			want := c.want(float64(vectors["x"][i]))
			if !(math.Abs(float64(got)-want) <= 4e-7*math.Abs(want)+c.absolute) {
				t.Fatalf("%s(%v) is %v, want %v", name, vectors["x"][i], got, want)
			}
		}
	}
}

func TestFunctionsAtTheirEdges(t *testing.T) {
	g := NewGraph()
	x, y := g.Input("x", Always), g.Input("y", Always)
	inf, nan := math.Inf(1), math.NaN()
	for i, c := range []struct {
		node    *Node
		x, want float64
	}{
		{g.Exp(x), -200, 0}, {g.Exp(x), 200, inf}, {g.Exp(x), nan, nan}, {g.Expm1(x), nan, nan},
		{g.Log(x), 0, -inf}, {g.Log(x), -1, nan}, {g.Log(x), 1, 0}, {g.Pow(x, g.Number(1.7)), 0, 0}, {g.Pow(x, x), 0, 1},
		{g.Pow(x, g.Number(3)), -2, -8}, {g.Pow(x, g.Number(-1.5)), 4, 0.125}, {g.Max(x, g.Number(0)), nan, nan},
	} {
		vectors := map[string][]float32{"x": {float32(c.x)}, "y": {7}}
		onMachine(Compile(Stage{Assignments: []Assignment{{y, c.node}}}), vectors, 1, 0)
		if fmt.Sprint(vectors["y"][0]) != fmt.Sprint(c.want) {
			t.Errorf("case %d gives %v, want %v", i, vectors["y"][0], c.want)
		}
	}
}

// twin is a formula, and the same arithmetic as it was written, in float64.
// Size bounds what rounding can do to it, in roundings of one.
type twin struct {
	*Node
	value func(inputs map[string]float64) float64
	size  float64
}

func drawTwins(t *rapid.T, g *Graph) []twin {
	var twins []twin
	for _, name := range []string{"a", "b", "c", "fixed", "t"} {
		varies := map[string]Varies{"a": Always, "b": Always, "c": Always, "fixed": ByLane, "t": ByTime}[name]
		twins = append(twins, twin{g.Input(name, varies), func(in map[string]float64) float64 { return in[name] }, 1})
	}
	for range rapid.IntRange(1, 14).Draw(t, "operations") {
		a, b := rapid.SampledFrom(twins).Draw(t, "a"), rapid.SampledFrom(twins).Draw(t, "b")
		k := rapid.SampledFrom([]float64{-2, -1, 0, 0.3, 1}).Draw(t, "k")
		add := func(n *Node, size float64, f func(a, b float64) float64) {
			twins = append(twins, twin{n, func(in map[string]float64) float64 { return f(a.value(in), b.value(in)) }, size})
		}
		both := a.size + b.size
		switch rapid.IntRange(0, 10).Draw(t, "operation") {
		case 0:
			add(g.Add(a.Node, b.Node), both, func(a, b float64) float64 { return a + b })
		case 1:
			add(g.Sub(a.Node, b.Node), both, func(a, b float64) float64 { return a - b })
		case 2, 3:
			add(g.Mul(a.Node, b.Node), 2*a.size*b.size, func(a, b float64) float64 { return a * b })
		case 4:
			add(g.Affine(k, a.Node, k), 2*a.size+2, func(a, _ float64) float64 { return k*a + k })
		case 5:
			add(g.Div(a.Node, g.Affine(1, g.Abs(b.Node), 1)), 2*a.size*both, func(a, b float64) float64 { return a / (1 + math.Abs(b)) })
		case 6:
			add(g.Max(a.Node, b.Node), both, math.Max)
		case 7:
			add(g.Exp(g.Scale(-1, g.Abs(a.Node))), a.size+1, func(a, _ float64) float64 { return math.Exp(-math.Abs(a)) })
		case 8:
			add(g.Rounded(g.Sin(a.Node)), a.size+1, func(a, _ float64) float64 { return math.Sin(a) })
		case 9:
			add(g.Number(k), 2, func(_, _ float64) float64 { return k })
		case 10:
			twins = append(twins, twin{g.Where(g.Above(twins[0].Node, twins[1].Node), a.Node, b.Node), func(in map[string]float64) float64 {
				return choose(in["a"] > in["b"], a.value(in), b.value(in))
			}, both})
		}
	}
	return twins
}

// The variables are assigned at once, so they may swap, copy and read one another.
func TestCompiledAssignmentsMatchFloat64(t *testing.T) {
	const lanes, time = 5, 0.75
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			g := NewGraph()
			twins := drawTwins(t, g)
			var stage Stage
			var chosen []twin
			for i := range 3 {
				chosen = append(chosen, rapid.SampledFrom(twins).Draw(t, "value"))
				stage.Assignments = append(stage.Assignments, Assignment{twins[i].Node, chosen[i].Node})
			}
			stage.List = twins[0].Node
			rng := sim.Seed(rapid.Int64().Draw(t, "seed")).Rand()
			vectors := map[string][]float32{}
			before := make([]map[string]float64, lanes)
			positive := 0
			for lane := range before {
				before[lane] = map[string]float64{"t": time}
				for _, name := range []string{"a", "b", "c", "fixed"} {
					vectors[name] = append(vectors[name], 2*rng.Float32()-1)
					before[lane][name] = float64(vectors[name][lane])
				}
				positive += int(choose(before[lane]["a"] > 0, 1, 0))
			}
			if listed := onMachine(Compile(stage), vectors, lanes, time); len(listed) != positive {
				t.Fatalf("listed %v, want %d lanes", listed, positive)
			}
			for i, c := range chosen {
				for lane, inputs := range before {
					want := c.value(inputs)
					got := float64(vectors[twins[i].Name][lane])
					evaluated := NewEvaluator(c.Node).Evaluate(func(name string) float64 { return inputs[name] }, 0)[0]
					if !(math.Abs(got-want) <= 5e-7*c.size && math.Abs(evaluated-want) <= 1e-14*c.size) {
						t.Fatalf("%s is %v on the machine and %v evaluated, want %v", twins[i].Name, got, evaluated, want)
					}
				}
			}
		}
	})
}

func TestALineEqualsItsFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewGraph()
		twins := drawTwins(t, g)
		inputs := map[string]float64{"a": 0.3, "b": -0.8, "c": 0.6, "fixed": 0.1, "t": 0.9}
		for _, f := range twins {
			line, linear := g.Linear(f.Node, twins[2].Node)
			if !linear {
				continue
			}
			parts := NewEvaluator(line.Slope, line.Intercept).Evaluate(func(name string) float64 {
				return choose(name == "c", math.NaN(), inputs[name])
			}, 0)
			if got := parts[0]*inputs["c"] + parts[1]; !(math.Abs(got-f.value(inputs)) <= 1e-14*f.size) {
				t.Fatalf("the line gives %v, want %v", got, f.value(inputs))
			}
		}
	})
}

func TestNormalNumbersHaveTheirMomentsAndAreIndependent(t *testing.T) {
	const lanes = 200_000
	g := NewGraph()
	vectors := map[string][]float32{"x": make([]float32, lanes), "y": make([]float32, lanes)}
	onMachine(Compile(Stage{Assignments: []Assignment{
		{g.Input("x", Always), g.Normal("x", Always)}, {g.Input("y", Always), g.Normal("y", Always)},
	}}), vectors, lanes, 0)
	var mean, square, fourth, across, along float64
	for i := range lanes {
		x := float64(vectors["x"][i])
		mean += x / lanes
		square += x * x / lanes
		fourth += x * x * x * x / lanes
		across += x * float64(vectors["y"][i]) / lanes
		along += x * float64(vectors["x"][(i+1)%lanes]) / lanes
	}
	if max(math.Abs(mean), math.Abs(square-1), math.Abs(fourth-3)/10, math.Abs(across), math.Abs(along)) > 0.01 {
		t.Errorf("moments %v, %v and %v, and correlations %v and %v", mean, square, fourth, across, along)
	}
}
