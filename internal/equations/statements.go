package equations

import (
	"fmt"
	"maps"
	"slices"

	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/internal/schema"
)

// local is a name that statements define for their own use.
type local struct {
	Value
	at   span
	used bool
}

// Effect holds what statements leave in each input that they assign, in terms of
// the values before them.
type Effect map[*formula.Node]*formula.Node

// Outlet is an input outside the model, which statements can add to under some names.
type Outlet struct {
	Value
	Names []string
}

// Statements reads the assignments of a key, such as a reset. They run in order.
func (s *System) Statements(key, text string, outlet Outlet) Effect {
	statements, err := parseStatements(key, text)
	s.note(err)
	effect := Effect{}
	locals := map[string]*local{}
	for i, st := range statements {
		if s.Err() != nil {
			return Effect{}
		}
		c := &checker{System: s, expression: st.right, random: formula.Always, locals: locals, draws: MaxBytes * i}
		right := c.check()
		s.refuseNoise(c.span, right.Node)
		target := c.target(st, right, outlet)
		value := c.assigned(st, target, right)
		v := s.Variable(st.name.text())
		if v != nil && v.Bound != nil {
			value = v.Bound(value)
		}
		effect[target.Node] = s.Substitute(effect, value)[0]
	}
	for _, name := range slices.Sorted(maps.Keys(locals)) {
		delete(effect, locals[name].Node)
		if !locals[name].used {
			s.refuseTarget(locals[name].at, outlet)
		}
	}
	return effect
}

func (s *System) refuseTarget(name span, outlet Outlet) {
	names := slices.Clone(outlet.Names)
	for _, v := range s.Variables {
		names = append(names, v.Name)
	}
	s.note(name.refuse("%v", schema.Unknown("variable", name.text(), names)))
}

// target returns the input that a statement assigns.
func (c *checker) target(st statement, right Value, outlet Outlet) Value {
	name := st.name.text()
	_, isGiven := c.scope.Given[name]
	switch {
	case c.Variable(name) != nil:
		return c.Variable(name).Value
	case slices.Contains(c.parameters, name):
		return c.fail(st.name, `%s is a parameter, and cannot change; move it from parameters to initial, with a line "%[1]s : %v" in the model`,
			name, c.defined[name].value().Dimension)
	case c.defined[name] != nil:
		return c.fail(st.name, "%s is a named expression, and cannot be assigned", name)
	case slices.Contains(outlet.Names, name) && st.operator != "+" && st.operator != "-":
		return c.fail(st.name, "%s is the target's, and can only be added to, with += or -=", name)
	case slices.Contains(outlet.Names, name):
		return outlet.Value
	case isGiven || isReserved(name):
		return c.fail(st.name, "%s can be read, but not assigned here%s", name, outlet.hint())
	case c.locals[name] == nil && st.operator != "":
		c.refuseTarget(st.name, outlet)
		return c.zero()
	case c.locals[name] == nil:
		right.Node = c.Input("local "+name, formula.Always)
		right.anyDimension = false
		c.locals[name] = &local{Value: right, at: st.name}
	}
	return c.locals[name].Value
}

func (o Outlet) hint() string {
	if o.Names == nil {
		return ""
	}
	return fmt.Sprintf("; a spike adds only to the projection's receptor, %s", o.Names[0])
}

// assigned returns the new value of a statement's target.
func (c *checker) assigned(st statement, target, right Value) *node {
	scales := st.operator == "*" || st.operator == "/"
	switch {
	case scales && right.Dimension != Plain:
		c.fail(c.span, "%v is %s, but a factor on %s must be a plain number", c.span, right.described(), st.name.text())
	case !scales && !right.Fits(target.Dimension):
		c.fail(c.span, "%v is %s, but %s is %s", c.span, right.described(), st.name.text(), target.described())
	case target.Truth && (!right.Truth || st.operator != ""):
		c.fail(c.span, "%s is boolean, and can only be set to a condition", st.name.text())
	}
	switch st.operator {
	case "+":
		return c.Add(target.Node, right.Node)
	case "-":
		return c.Sub(target.Node, right.Node)
	case "*":
		return c.Mul(target.Node, right.Node)
	case "/":
		return c.Div(target.Node, right.Node)
	}
	return right.Node
}

// CheckStatements returns the first error of syntax in the assignments of a key.
func CheckStatements(key, text string) error {
	_, err := parseStatements(key, text)
	return err
}
