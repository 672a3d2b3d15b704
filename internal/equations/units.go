package equations

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Dimension holds the powers of volt, amp, second, meter, mole and kelvin.
//
// Values are kept in mV, pA, ms, µm, attomoles and K. Those units need no factors
// among themselves, they make pF, nS and mM, and they keep values near 1.
type Dimension [6]float64

// The dimensions that models are asked for.
var (
	Plain       = Dimension{}
	Voltage     = Dimension{1}
	Current     = Dimension{0, 1}
	Time        = Dimension{0, 0, 1}
	Conductance = Dimension{-1, 1}
)

var (
	baseNames = [...]string{"volt", "amp", "second", "meter", "mole", "kelvin"}
	// The units in which values are kept, and their sizes as powers of ten.
	baseSymbols = [...]string{"mV", "pA", "ms", "um", "amol", "K"}
	baseDecades = [...]float64{-3, -12, -3, -6, -18, 0}
)

// times returns the dimension of a value times another to some power.
func (d Dimension) times(other Dimension, power float64) Dimension {
	for i := range d {
		d[i] = math.Round((d[i]+power*other[i])*fractions) / fractions
	}
	return d
}

// fractions is a common denominator of the powers that roots give.
const fractions = 5040

// unit is 10^decade of the SI unit of a dimension.
type unit struct {
	name, symbol string
	Dimension
	decade float64
}

var namedUnits = []unit{
	{"volt", "V", Voltage, 0},
	{"amp", "A", Current, 0},
	{"second", "s", Time, 0},
	{"siemens", "S", Conductance, 0},
	{"farad", "F", Dimension{-1, 1, 1}, 0},
	{"ohm", "Ω", Dimension{1, -1}, 0},
	{"hertz", "Hz", Dimension{0, 0, -1}, 0},
	{"coulomb", "C", Dimension{0, 1, 1}, 0},
	{"watt", "W", Dimension{1, 1}, 0},
	{"joule", "J", Dimension{1, 1, 1}, 0},
	{"meter", "m", Dimension{3: 1}, 0},
	{"mole", "mol", Dimension{4: 1}, 0},
	{"kelvin", "K", Dimension{5: 1}, 0},
	{"molar", "M", Dimension{3: -3, 4: 1}, 3},
	{"liter", "l", Dimension{3: 3}, -3},
	{"ampere", "A", Current, 0},
	{"metre", "m", Dimension{3: 1}, 0},
	{"litre", "l", Dimension{3: 3}, -3},
	{"Ohm", "Ω", Dimension{1, -1}, 0},
}

var prefixes = map[string]float64{"G": 9, "M": 6, "k": 3, "c": -2, "m": -3, "u": -6, "µ": -6, "μ": -6, "n": -9, "p": -12, "f": -15, "a": -18}

// bareSymbol matches the symbols with a prefix that count as units anywhere. Others, such as GK or am, usually name variables.
var bareSymbol = regexp.MustCompile(`^([mnupµμf][VASFMs]|[cmuµμ]m|[kM](Hz|Ω)|GΩ)$`)

// findUnit reads a word such as "volt", "mV", "Mohm" or "cm2". A rare symbol, or
// one of one letter, counts only if it follows a number.
func findUnit(word string, afterNumber bool) (unit, bool) {
	stem := strings.TrimRight(word, "23")
	if len(word)-len(stem) == 1 {
		u, found := findUnit(stem, afterNumber)
		power := float64(word[len(stem)] - '0')
		return unit{Dimension: Plain.times(u.Dimension, power), decade: power * u.decade}, found && u.symbol == "m"
	}
	_, size := utf8.DecodeRuneInString(word)
	decade, hasPrefix := prefixes[word[:size]]
	for _, u := range namedUnits {
		if word == u.name || word == u.symbol && (afterNumber || len(word) > size) {
			return u, true
		}
	}
	for _, u := range namedUnits {
		if hasPrefix && (word[size:] == u.name || word[size:] == u.symbol && (afterNumber || bareSymbol.MatchString(word))) {
			u.decade += decade
			return u, true
		}
	}
	return unit{}, false
}

// shift returns the power of ten that turns a number of these units into a value.
func (u unit) shift() int {
	decade := u.decade
	for i, power := range u.Dimension {
		decade -= power * baseDecades[i]
	}
	return int(decade)
}

// String names a dimension as a model would declare it.
func (d Dimension) String() string {
	if d == Plain {
		return "1"
	}
	for _, u := range namedUnits {
		if u.Dimension == d {
			return u.name
		}
	}
	for _, u := range namedUnits {
		if u.times(Time, -1) == d {
			return u.name + "/second"
		}
	}
	return d.spell(baseNames, "*", "/", "**")
}

func (d Dimension) spell(names [6]string, times, over, toThe string) string {
	var above, below []string
	for i, power := range d {
		factor := names[i]
		if math.Abs(power) != 1 {
			factor += fmt.Sprint(toThe, math.Abs(power))
		}
		if power > 0 {
			above = append(above, factor)
		} else if power < 0 {
			below = append(below, factor)
		}
	}
	if above == nil {
		above = []string{"1"}
	}
	return strings.Join(append([]string{strings.Join(above, times)}, below...), over)
}

// described words a dimension for a message: "… is in volt".
func (d Dimension) described() string {
	if d == Plain {
		return "a plain number"
	}
	return "in " + d.String()
}

// shownUnits are those in which signals and weights of some dimensions are given.
var shownUnits = []string{"mV", "pA", "nS", "pF", "ms", "mM", "Hz", "Mohm"}

// Shown returns the unit in which values of the dimension are recorded, and how
// many of those make a value of 1.
func (d Dimension) Shown() (symbol string, factor float64) {
	if d == Plain {
		return "", 1
	}
	for _, symbol := range shownUnits {
		u, _ := findUnit(symbol, false)
		if u.Dimension == d {
			return symbol, math.Pow10(-u.shift())
		}
	}
	return d.spell(baseSymbols, "_", "_per_", ""), 1
}

// ShownAs is the inverse of [Dimension.Shown], for the units that have a symbol.
func ShownAs(symbol string) (d Dimension, factor float64, known bool) {
	if symbol == "" {
		return Plain, 1, true
	}
	u, known := findUnit(symbol, true)
	return u.Dimension, math.Pow10(-u.shift()), known
}
