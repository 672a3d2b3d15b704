package units

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
)

// Weight is a synaptic weight. Its unit depends on what it acts on: a jump of
// voltage, of current or of conductance, or a plain factor of activity.
type Weight struct {
	Value float64
	Unit  string // "mV", "pA", "nS" or ""
}

func (w Weight) String() string { return strconv.FormatFloat(w.Value, 'g', -1, 64) + w.Unit }

// UnmarshalText reads a voltage, a current, a conductance or a bare number.
func (w *Weight) UnmarshalText(text []byte) error {
	for _, d := range []dimension{voltage, current, conductance} {
		// Symbols match in either letter case, yet "2ms" is a time and no conductance.
		isTime := d == conductance && bytes.HasSuffix(bytes.TrimSpace(text), []byte("s"))
		if !isTime && d.parse(text, &w.Value) == nil {
			w.Unit = d.prefix + d.symbol
			return nil
		}
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return fmt.Errorf(`%q is not a weight (want a number, a voltage as in "0.1mV", a current as in "20pA", or a conductance as in "6nS")`, text)
	}
	*w = Weight{Value: value}
	return nil
}
