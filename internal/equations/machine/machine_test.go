package machine

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/etasim/etasim/sim/tensor"
)

const vectors, temporaries, scalars = 4, 2, 3

func drawProgram(t *rapid.T) *Program {
	p := &Program{Vectors: vectors, Temporaries: temporaries, Scalars: scalars, Code: []Instruction{{Op: Load}}}
	for i := range temporaries {
		p.Code = append(p.Code, Instruction{Op: Store, A: Operand{Number: vectors + i}})
	}
	operand := func(scalar bool) Operand {
		if scalar {
			return Operand{true, rapid.IntRange(0, scalars-1).Draw(t, "scalar")}
		}
		return Operand{false, rapid.IntRange(0, vectors+temporaries-1).Draw(t, "vector")}
	}
	either := func() Operand { return operand(rapid.Bool().Draw(t, "is scalar")) }
	for range rapid.IntRange(1, 12).Draw(t, "length") {
		i := Instruction{Op: Op(rapid.IntRange(0, int(Random)).Draw(t, "op"))}
		switch i.Op {
		case Store, Commit:
			i.A = operand(false)
		case Random:
			i.A, i.B = operand(true), operand(true)
		case MulAdd, AddMul, Keep:
			i.A, i.B = either(), either()
			i.C = operand(true).Number
		case Power, Exponent: // these read bits, and those of a NaN vary
			p.Code = append(p.Code, Instruction{Op: Load, A: Operand{Number: 0}}, Instruction{Op: Above, A: Operand{Number: 1}},
				Instruction{Op: Times, A: operand(true)})
		case Root, Abs:
		default:
			i.A = either()
		}
		p.Code = append(p.Code, i)
	}
	p.Code = append(p.Code, Instruction{Op: Commit, A: Operand{Number: 2}}, Instruction{Op: List})
	return p
}

type outcome struct {
	values []float32
	list   []int32
	finite bool
}

// run leaves a value on either side of each vector, which must not change.
func run(p *Program, lanes int, seed uint64) (o outcome) {
	rng := rand.New(rand.NewPCG(seed, 0))
	m := New(p)
	for i := range m.Scalars {
		m.Scalars[i] = float32(rng.NormFloat64())
	}
	o.values = make([]float32, vectors*(lanes+2))
	for i := range o.values {
		o.values[i] = float32(math.Round(8*rng.NormFloat64()) / 7)
	}
	for i := range vectors {
		m.Bind(i, o.values[i*(lanes+2)+1:][:lanes])
	}
	o.list = make([]int32, lanes+1)
	o.list[lanes] = -1
	listed, finite := m.Run(lanes, 1000, o.list)
	o.list = append(o.list[:listed], o.list[lanes])
	o.finite = finite
	return o
}

func TestEveryKernelSetGivesTheBitsOfPlainGo(t *testing.T) {
	defer func(usual interpreter) { interpret = usual }(interpret)
	sets := map[string][]string{"avx512": {"avx512", "avx2"}, "avx2": {"avx2"}, "neon": {"neon"}}
	same := func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) || a != a && b != b }
	for _, set := range sets[tensor.Kernel()] {
		t.Run(set, rapid.MakeCheck(func(t *rapid.T) {
			for range 4 {
				p := drawProgram(t)
				seed := rapid.Uint64().Draw(t, "seed")
				lanes := int(seed % 700)
				interpret = interpretGo
				want := run(p, lanes, seed)
				interpret = interpreters[set]
				got := run(p, lanes, seed)
				if !slices.EqualFunc(got.values, want.values, same) || !slices.Equal(got.list, want.list) || got.finite != want.finite {
					t.Fatalf("%v on %d lanes gives\n%v, want\n%v", p.Code, lanes, got, want)
				}
			}
		}))
	}
}

func TestFusedRoundsOnce(t *testing.T) {
	// The exact sum lies just beyond a tie of float32, and float64 rounds it onto the tie.
	a, b, c := float32(1+1.0/(1<<12)), float32(1+1.0/(1<<12)), float32(1.0/(1<<60))
	exact := new(big.Float).SetPrec(200).SetFloat64(float64(a) * float64(b))
	want, _ := exact.Add(exact, big.NewFloat(float64(c))).Float32()
	twice := float32(math.FMA(float64(a), float64(b), float64(c)))
	if got := fused(a, b, c); got != want || twice == want {
		t.Errorf("got %v, and %v by rounding twice; want %v from the first only", got, twice, want)
	}
}

// A long run starts with either half in turn.
func TestLanesAreListedInOrder(t *testing.T) {
	values := make([]float32, 3*cachedValues+5)
	var want []int32
	for i := 0; i < len(values); i += 97 {
		values[i] = 1
		want = append(want, int32(i))
	}
	m := New(&Program{Vectors: 1, Code: []Instruction{{Op: Load}, {Op: List}}})
	m.Bind(0, values)
	for range 2 {
		list := make([]int32, len(values))
		listed, _ := m.Run(len(values), 0, list)
		if !slices.Equal(list[:listed], want) {
			t.Errorf("listed %v", list[:listed])
		}
	}
}
