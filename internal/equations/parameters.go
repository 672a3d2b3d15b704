package equations

import (
	"maps"
	"regexp"
	"slices"

	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/sim"
)

var wholeName = regexp.MustCompile(`^` + namePattern + `$`)

func parameterKey(name string) string { return schema.Key("parameters", name) }

func (s *System) defineParameters(parameters map[string][]Expression) {
	if len(parameters) > MaxNames {
		s.note(sim.Refuse("parameters", "has %d names, and the limit is %d", len(parameters), MaxNames))
		return
	}
	s.parameters = slices.Sorted(maps.Keys(parameters))
	for _, name := range s.parameters {
		key := parameterKey(name)
		_, isVariable := s.scope.Variables[name]
		if !wholeName.MatchString(name) || isReserved(name) || isVariable {
			s.note(sim.Refuse(key, "cannot be the name of a parameter"))
		}
		s.defined[name] = &definition{find: func() Value {
			v := s.oneOrList(key, parameters[name], formula.ByLane)
			if v.Varies&formula.ByTime != 0 {
				s.Refuse(key, `changes in time; make it a line of the model, "%s = … : %v"`, name, v.Dimension)
			}
			return v
		}}
	}
}

// declareParameter takes a line "x : unit" as a check of the parameter x.
func (s *System) declareParameter(l *line, unit Value) {
	name := l.name.text()
	d := s.defined[name]
	find := d.find
	d.find = func() Value {
		v := find()
		if !v.Fits(unit.Dimension) {
			s.Refuse(parameterKey(name), "is %s, but the model declares that %s is %s", v.described(), name, unit.described())
		}
		isShared := slices.ContainsFunc(l.flags, func(flag span) bool { return flag.text() == sharedFlag })
		if isShared && v.Varies != formula.Never {
			s.Refuse(parameterKey(name), "is not one value for all, but the model declares that %s is shared", name)
		}
		return Value{Node: v.Node, Dimension: unit.Dimension, Truth: unit.Truth}
	}
}

// oneOrList reads an expression, or a list of constants as an input.
func (s *System) oneOrList(key string, texts []Expression, random formula.Varies) Value {
	if len(texts) == 1 {
		v, at := s.read(key, texts[0], random)
		s.refuseNoise(at, v.Node)
		return v
	}
	list := Value{Node: s.Input(key, formula.ByLane), anyDimension: true}
	s.Lists[key] = make([]float64, len(texts))
	for i, text := range texts {
		v, err := Constant(text)
		switch {
		case err != nil:
			s.note(sim.Refuse(key, "value %d: %v", i+1, err))
			return s.zero()
		case !list.anyDimension && !v.Fits(list.Dimension):
			s.note(sim.Refuse(key, "value %d is %s, but those before it are %s", i+1, v.described(), list.described()))
		case !v.anyDimension:
			list = Value{Node: list.Node, Dimension: v.Dimension}
		}
		s.Lists[key][i], _ = v.Constant()
	}
	return list
}

// Constant reads an expression of numbers and units alone.
func Constant(text Expression) (Value, error) {
	s := &System{Graph: formula.NewGraph()}
	v, at := s.read("", text, formula.ByLane)
	if v.Varies != formula.Never {
		s.note(at.refuse("%v is not a constant", at))
	}
	return v, s.Err()
}

// start reads the initial values, which may refer to one another.
func (s *System) start(initial map[string][]Expression) {
	var names []string
	var own []*Variable
	for _, v := range s.Variables {
		_, isGiven := s.scope.Variables[v.Name]
		if isGiven {
			v.Initial = v.Node
			continue
		}
		names = append(names, v.Name)
		own = append(own, v)
	}
	for _, name := range slices.Sorted(maps.Keys(initial)) {
		key := schema.Key("initial", name)
		v := s.Variable(name)
		if !slices.Contains(own, v) {
			s.note(sim.Refuse(key, "%v", schema.Unknown("variable", name, names)))
			return
		}
		value := s.oneOrList(key, initial[name], formula.Always)
		if !value.Fits(v.Dimension) {
			s.Refuse(key, "is %s, but %s is %s", value.described(), name, v.described())
		}
		v.Initial = value.Node
	}
	known := map[*node]*node{}
	for pending := own; len(pending) > 0 && s.Err() == nil; {
		var later []*Variable
		for _, v := range pending {
			if s.DependsOn(v.Initial, pending) != nil {
				later = append(later, v)
				continue
			}
			v.Initial = s.Substitute(known, v.Initial)[0]
			known[v.Node] = v.Initial
		}
		if len(later) == len(pending) {
			s.Refuse(schema.Key("initial", later[0].Name), "is defined in terms of itself, or of a value that is")
		}
		pending = later
	}
}

// DependsOn returns the first of some variables that a formula depends on, or nil.
func (s *System) DependsOn(n *node, variables []*Variable) *Variable {
	leaves := formula.Leaves(n)
	for _, v := range variables {
		if slices.Contains(leaves, v.Node) {
			return v
		}
	}
	return nil
}

// Parameter returns a parameter's value, and whether it is a constant of that dimension.
func (s *System) Parameter(name string, d Dimension) (float64, bool) {
	if !slices.Contains(s.parameters, name) || s.defined[name].Dimension != d {
		return 0, false
	}
	return s.defined[name].Constant()
}

// Finish refuses a parameter that nothing has read, and returns the first error.
func (s *System) Finish() error {
	used := slices.DeleteFunc(slices.Clone(s.parameters), func(name string) bool { return !s.defined[name].used })
	for _, name := range s.parameters {
		if !s.defined[name].used {
			s.note(sim.Refuse(parameterKey(name), "is not used by any equation: %v", schema.Unknown("parameter", name, used)))
		}
	}
	return s.Err()
}
