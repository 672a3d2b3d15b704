package equations

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/equations/formula"
	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/sim"
)

// The flags that a line can have.
const (
	UnlessRefractory = "unless refractory"
	EventDriven      = "event-driven"
	ClockDriven      = "clock-driven"
	constantFlag     = "constant"
	sharedFlag       = "shared"
	constantOverDt   = "constant over dt"
)

// TimeInput names the input that holds t.
const TimeInput = "t"

// LevelInput names the input that holds a modulator's level.
func LevelInput(modulator string) string { return "level of " + modulator }

// Scope is what surrounds a model.
type Scope struct {
	// Given are the names that a model can read without defining them.
	Given map[string]Value
	// Hints say why other names cannot be read.
	Hints map[string]string
	// Flags are those that a differential equation can have.
	Flags []string
	// Variables exist even if the model does not declare them, and have their values from elsewhere.
	Variables map[string]Dimension
}

// NewScope returns a scope with the names t and dt.
func NewScope(g *formula.Graph, dt float64, flags ...string) Scope {
	return Scope{Flags: flags, Hints: map[string]string{}, Given: map[string]Value{
		"t":  {Node: g.Input(TimeInput, formula.ByTime), Dimension: Time},
		"dt": {Node: g.Number(dt), Dimension: Time},
	}}
}

// Variable is a value that a model keeps from step to step. Its Node is an input.
type Variable struct {
	Value
	Name string
	// Derivative is nil without a differential equation, and Flag is that equation's.
	Derivative *formula.Node
	Flag       string
	// Initial depends on no variable but those of the scope.
	Initial *formula.Node
	// Remainder, if set, is an input that holds what rounding has taken from the variable.
	Remainder *formula.Node
	// Bound, if set, limits each value that a statement gives it.
	Bound func(*formula.Node) *formula.Node

	line *line
}

// System is a model whose names and units have been checked. Its methods note
// their errors, of which [System.Err] returns the first.
type System struct {
	*formula.Graph
	Variables []*Variable
	// Named holds the named expressions.
	Named map[string]Value
	// Lists holds the values of the inputs that stand for a list, by their key.
	Lists map[string][]float64

	scope      Scope
	method     string
	defined    map[string]*definition
	parameters []string
	err        error
}

func (s *System) note(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *System) zero() Value { return Value{Node: s.Number(0), anyDimension: true} }

// Err returns the first error so far.
func (s *System) Err() error {
	if s.Full() {
		return sim.Refuse("model", "is too large: it takes more than %d operations", formula.MaxNodes)
	}
	return s.err
}

// Variable returns the variable of a name, or nil.
func (s *System) Variable(name string) *Variable {
	i := slices.IndexFunc(s.Variables, func(v *Variable) bool { return v.Name == name })
	if i < 0 {
		return nil
	}
	return s.Variables[i]
}

// Value returns a variable or a named expression. It has no Node if there is none of that name.
func (s *System) Value(name string) Value {
	if s.Variable(name) != nil {
		return s.Variable(name).Value
	}
	return s.Named[name]
}

// Names returns those of the variables and the named expressions.
func (s *System) Names() (names []string) {
	for _, v := range s.Variables {
		names = append(names, v.Name)
	}
	return append(names, slices.Sorted(maps.Keys(s.Named))...)
}

// Check reads a definition whose library has been resolved.
func (d *Definition) Check(g *formula.Graph, scope Scope) *System {
	s := &System{
		Graph: g, scope: scope, method: cmp.Or(methodAliases[d.Method], d.Method),
		Named: map[string]Value{}, Lists: map[string][]float64{}, defined: map[string]*definition{},
	}
	lines, err := parseModel(d.Model)
	s.note(err)
	s.defineParameters(d.Parameters)
	for _, l := range lines {
		s.declare(l)
	}
	for _, name := range slices.Sorted(maps.Keys(scope.Variables)) {
		if s.Variable(name) == nil {
			s.addVariable(name, Value{Dimension: scope.Variables[name]}, &line{name: span{key: "model"}})
		}
	}
	for _, name := range s.parameters {
		s.defined[name].value()
	}
	for _, l := range lines {
		s.define(l)
	}
	s.start(d.Initial)
	return s
}

// unitOf returns a value of the unit that a line declares.
func (s *System) unitOf(l *line) Value {
	switch l.unit.text() {
	case "boolean":
		return Value{Truth: true}
	case "integer":
		return Value{}
	}
	units := &System{Graph: s.Graph}
	unit := (&checker{System: units, expression: l.unit}).value(l.unit.root)
	if units.err != nil || unit.Dimension == Plain && !unit.Is(1) {
		s.note(l.unit.refuse("%v is not a unit, such as volt, amp, siemens, second or 1", l.unit.span))
	}
	return Value{Dimension: unit.Dimension}
}

// flagOf checks a line's flags, and returns the one that it has, or "".
func (s *System) flagOf(l *line) (flag string) {
	allowed := []string{constantFlag, sharedFlag}
	if l.differential {
		allowed = s.scope.Flags
	} else if l.right != nil {
		allowed = []string{constantOverDt}
	}
	for i, written := range l.flags {
		flag = strings.Join(strings.Fields(written.text()), " ")
		if !slices.Contains(allowed, flag) {
			s.note(written.refuse("in %s: %v", l.title(), schema.Unknown("flag", flag, allowed)))
		}
		if i > 0 && l.right != nil {
			s.note(written.refuse("%s can have only one flag", l.title()))
		}
	}
	return flag
}

func isReserved(name string) bool {
	return name == "t" || name == "dt" || isNoise(name) || keywords[name]
}

// declare makes a line's name known.
func (s *System) declare(l *line) {
	name := l.name.text()
	unit := s.unitOf(l)
	flag := s.flagOf(l)
	isParameter := slices.Contains(s.parameters, name)
	fixed, isFixed := s.scope.Variables[name]
	switch {
	case isReserved(name):
		s.note(l.name.refuse("the name %s is taken", name))
	case isFixed && (l.right != nil && !l.differential || fixed != unit.Dimension):
		s.note(l.name.refuse("%s must be a variable that is %s, as the projection's weights are", name, fixed.described()))
	case isParameter && l.right == nil:
		s.declareParameter(l, unit)
	case isParameter:
		s.note(l.name.refuse("%s is also among the parameters; its starting value belongs in initial", name))
	case s.defined[name] != nil:
		s.note(l.name.refuse("%s is defined twice", name))
	case flag == constantFlag && !isFixed || flag == sharedFlag:
		s.note(l.name.refuse("%s is %s, so it needs a value in parameters", name, flag))
	case l.right != nil && !l.differential:
		s.defined[name] = &definition{find: func() Value { return s.named(l, unit, flag) }}
	case len(s.Variables) == MaxVariables:
		s.note(l.name.refuse("a model can have %d variables at most", MaxVariables))
	default:
		s.addVariable(name, unit, l).Flag = flag
	}
}

func (s *System) addVariable(name string, unit Value, l *line) *Variable {
	unit.Node = s.Input("variable "+name, formula.Always)
	v := &Variable{Value: unit, Name: name, Initial: s.Number(0), line: l}
	s.Variables = append(s.Variables, v)
	s.defined[name] = &definition{Value: unit}
	return v
}

// right returns the value of a line's right-hand side, which must have a dimension.
func (s *System) right(l *line, want Dimension) Value {
	c := &checker{System: s, expression: *l.right, title: l.title(), random: formula.Always}
	v := c.check()
	if !v.Fits(want) {
		return c.fail(c.span, "%v is %s, but must be %s", c.span, v.described(), want.described())
	}
	return v
}

func (s *System) named(l *line, unit Value, flag string) Value {
	v := s.right(l, unit.Dimension)
	if unit.Truth && !v.Truth {
		s.note(l.right.refuse("in %s: %v is no condition", l.title(), l.right.span))
	}
	unit.Node = v.Node
	if flag == constantOverDt {
		unit.Node = s.Held(v.Node)
	}
	return unit
}

// define reads a line's right-hand side.
func (s *System) define(l *line) {
	name := l.name.text()
	switch {
	case s.err != nil || l.right == nil:
	case l.differential:
		v := s.Variable(name)
		v.Derivative = s.right(l, v.times(Time, -1)).Node
	default:
		s.Named[name] = s.defined[name].value()
	}
}

// Expression reads the text of another key, such as a threshold.
func (s *System) Expression(key, text string) Value {
	v, at := s.read(key, Expression(text), formula.Always)
	s.refuseNoise(at, v.Node)
	return v
}

func (s *System) read(key string, text Expression, random formula.Varies) (Value, span) {
	whole, err := wholeOf(key, string(text))
	s.note(err)
	if s.err != nil {
		return s.zero(), whole
	}
	e, err := parse(whole)
	s.note(err)
	if s.err != nil {
		return s.zero(), whole
	}
	return (&checker{System: s, expression: e, random: random}).check(), whole
}

// noiseIn returns the inputs for white noise that some formulas depend on.
func noiseIn(roots ...*node) []*node {
	return slices.DeleteFunc(formula.Leaves(roots...), func(n *node) bool { return !strings.HasPrefix(n.Name, noisePrefix) })
}

// HasNoise reports whether a formula depends on white noise, which has no value at any one time.
func HasNoise(n *formula.Node) bool { return len(noiseIn(n)) > 0 }

func (s *System) refuseNoise(at span, n *node) {
	if HasNoise(n) {
		s.note(at.refuse("xi belongs in a differential equation; for a random number, write randn()"))
	}
}

// Refuse notes an error that concerns the text of a key as a whole.
func (s *System) Refuse(key, format string, args ...any) {
	s.note(sim.Refuse(key, format, args...))
}

// RefuseLine notes an error that concerns a variable's line.
func (s *System) RefuseLine(v *Variable, format string, args ...any) {
	s.note(v.line.name.refuse(format, args...))
}
