package equations

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/internal/schema"
)

// definition is a name that a model or its parameters define. Its value is found when first needed.
type definition struct {
	Value
	find    func() Value
	finding bool
	used    bool
}

var constants = map[string]float64{"pi": math.Pi, "e": math.E, "inf": math.Inf(1), "True": 1, "False": 0}

// noisePrefix starts the names of the inputs that stand for white noise.
const noisePrefix = "noise "

func isNoise(name string) bool { return name == "xi" || strings.HasPrefix(name, "xi_") }

// name returns what a name stands for. A user's own names come first.
func (c *checker) name(at span) Value {
	word := at.text()
	if c.locals[word] != nil {
		c.locals[word].used = true
		return c.locals[word].Value
	}
	if c.defined[word] != nil {
		return c.definition(at, c.defined[word])
	}
	given, isGiven := c.scope.Given[word]
	number, isConstant := constants[word]
	u, isUnit := findUnit(word, false)
	switch {
	case isGiven:
		return given
	case isNoise(word):
		return Value{Node: c.Input(noisePrefix+word, formula.Always), Dimension: Plain.times(Time, -0.5)}
	case isConstant:
		return Value{Node: c.Number(number), Truth: word == "True" || word == "False", anyDimension: word == "inf"}
	case isUnit:
		return Value{Node: c.Number(math.Pow10(u.shift())), Dimension: u.Dimension}
	case c.scope.Hints[word] != "":
		return c.fail(at, "%s %s", word, c.scope.Hints[word])
	}
	return c.fail(at, "%v", schema.Unknown("name", word, c.names()))
}

func (s *System) names() []string {
	return slices.Concat(slices.Sorted(maps.Keys(s.defined)), slices.Sorted(maps.Keys(s.scope.Given)))
}

func (c *checker) definition(at span, d *definition) Value {
	if d.finding {
		return c.fail(at, "%s is defined in terms of itself", at.text())
	}
	d.used = true
	return d.value()
}

func (d *definition) value() Value {
	if d.Node == nil {
		d.finding = true
		d.Value = d.find()
		d.finding = false
	}
	return d.Value
}
