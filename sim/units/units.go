// Package units holds physical quantities, written as a number and a unit:
// "20ms", "250 pF", "-55mV". Each is stored in the unit that its type names,
// and together those units need no conversion factors: pA·ms/pF is mV.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

type (
	// Time is in milliseconds.
	Time float64
	// Voltage is in millivolts.
	Voltage float64
	// Current is in picoamperes.
	Current float64
	// Capacitance is in picofarads.
	Capacitance float64
	// Frequency is in hertz. It is the one unit that needs a factor.
	Frequency float64
)

// dimension describes one of the types above, or the unit of a [Weight].
type dimension struct {
	name   string
	symbol string // without a prefix
	prefix string // of the stored unit
}

var (
	time        = dimension{"time", "s", "m"}
	voltage     = dimension{"voltage", "V", "m"}
	current     = dimension{"current", "A", "p"}
	capacitance = dimension{"capacitance", "F", "p"}
	conductance = dimension{"conductance", "S", "n"}
	frequency   = dimension{"frequency", "Hz", ""}

	prefixes = map[string]int{"k": 3, "": 0, "m": -3, "u": -6, "µ": -6, "μ": -6, "n": -9, "p": -12, "f": -15}
	quantity = regexp.MustCompile(`^\s*([-+]?(?:\d+\.?\d*|\.\d+))(?:[eE]([-+]?\d{1,3}))?\s*(\pL+)\s*$`)
)

// parse shifts the decimal exponent before it rounds, so that "0.0003s" is
// exactly "0.3ms". The symbol may be in either letter case. The prefix may
// not, as M and m differ.
func (d dimension) parse(text []byte, into *float64) error {
	if parts := quantity.FindStringSubmatch(string(text)); parts != nil {
		unit := parts[3]
		cut := max(0, len(unit)-len(d.symbol))
		if shift, known := prefixes[unit[:cut]]; known && strings.EqualFold(unit[cut:], d.symbol) {
			exponent, _ := strconv.Atoi(parts[2]) // zero if absent
			value, err := strconv.ParseFloat(fmt.Sprintf("%se%d", parts[1], exponent+shift-prefixes[d.prefix]), 64)
			if err != nil {
				return fmt.Errorf("%q is too large", text)
			}
			*into = value
			return nil
		}
	}
	return fmt.Errorf("%q is not a %s (want a number and a unit, as in %q)", text, d.name, d.format(2.5))
}

func (d dimension) format(value float64) string {
	style := byte('f')
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size > 1e15) {
		style = 'e'
	}
	return strconv.FormatFloat(value, style, -1, 64) + d.prefix + d.symbol
}

func (t Time) String() string        { return time.format(float64(t)) }
func (v Voltage) String() string     { return voltage.format(float64(v)) }
func (c Current) String() string     { return current.format(float64(c)) }
func (c Capacitance) String() string { return capacitance.format(float64(c)) }
func (f Frequency) String() string   { return frequency.format(float64(f)) }

// UnmarshalText reads a time such as "20ms".
func (t *Time) UnmarshalText(text []byte) error { return time.parse(text, (*float64)(t)) }

// UnmarshalText reads a voltage such as "-55mV".
func (v *Voltage) UnmarshalText(text []byte) error { return voltage.parse(text, (*float64)(v)) }

// UnmarshalText reads a current such as "1nA".
func (c *Current) UnmarshalText(text []byte) error { return current.parse(text, (*float64)(c)) }

// UnmarshalText reads a capacitance such as "250pF".
func (c *Capacitance) UnmarshalText(text []byte) error { return capacitance.parse(text, (*float64)(c)) }

// UnmarshalText reads a frequency such as "20kHz".
func (f *Frequency) UnmarshalText(text []byte) error { return frequency.parse(text, (*float64)(f)) }

// Decay returns exp(-elapsed/t), the share that is left of something with the
// time constant t. With a time constant of zero nothing outlasts its moment.
func (t Time) Decay(elapsed Time) float64 {
	if elapsed == 0 {
		return 1
	}
	return math.Exp(-float64(elapsed / t))
}

// In returns the mean number of events in the given time.
func (f Frequency) In(t Time) float64 { return float64(f) * float64(t) / 1000 }
