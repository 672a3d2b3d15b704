// Package equations reads models in the notation of Brian2 (Stimberg, Brette and
// Goodman 2019), checks their units, and turns them into formulas for one step.
// The kinds "equations" of packages neurons and plasticity stand on it.
package equations

import (
	"math"
	"strconv"
)

// Definition holds the keys that neurons and rules share.
type Definition struct {
	// A ready model, which the other keys then amend. Default: none.
	Library string `toml:"library"`
	// The equations, one to a line: "dx/dt = … : unit", "x = … : unit" or "x : unit".
	Model string `toml:"model"`
	// How differential equations are integrated. Default: exact if they are linear, or else euler.
	// Brian2's names linear and heun stand for exact and euler.
	Method string `toml:"method" choices:"exact euler exponential_euler rk2 rk4 linear heun" is:"optional"`
	// Values by name, such as "20ms". One may be an expression of others, of i and of
	// rand() or randn(), or a list with a value for each neuron.
	Parameters map[string][]Expression `toml:"parameters" is:"one-or-many"`
	// The variables' values at the start of a trial, written as parameters are. Default: zero.
	Initial map[string][]Expression `toml:"initial" is:"one-or-many"`
}

var methodAliases = map[string]string{"linear": "exact", "heun": "euler"}

// CheckSyntax returns the first error of syntax in the model.
func (d *Definition) CheckSyntax() error {
	_, err := parseModel(d.Model)
	return err
}

// Expression is the text of an expression. In TOML it may also be a bare number.
type Expression string

// UnmarshalText takes any text, and spells a bare number as TOML does.
func (e *Expression) UnmarshalText(text []byte) error {
	*e = Expression(text)
	number, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err != nil: // not a bare number
	case math.IsInf(number, 1):
		*e = "inf"
	case math.IsInf(number, -1):
		*e = "-inf"
	case math.IsNaN(number):
		*e = "nan"
	default:
		*e = Expression(strconv.FormatFloat(number, 'g', -1, 64))
	}
	return nil //nolint:nilerr // any text will do
}
