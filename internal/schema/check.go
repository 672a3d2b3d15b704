package schema

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// MaxTicks limits every duration.
const MaxTicks = 1e12

// Context is what values are checked against, besides their tags.
type Context struct {
	Dt    units.Time
	Names map[string][]string // the tables of each family, for the tag "names"
	// Known are the problems so far. A table with one is not validated, as
	// that would report their consequences.
	Known sim.Problems
}

// Check returns the known problems, and every value of a struct that breaks
// its tag, is not finite, is not a whole number of ticks, or fails Validate.
// Words and names are changed to their proper letter case.
func Check[T any](v *T, context Context) sim.Problems {
	context.value("", field{value: reflect.ValueOf(v).Elem()})
	return context.Known
}

func (c *Context) value(key string, f field) {
	v := f.value
	switch {
	case v.Kind() == reflect.Pointer:
		if !v.IsNil() {
			c.value(key, field{f.key, f.tag, v.Elem()})
		}
	case v.Kind() == reflect.Map:
		for _, entry := range entries(f) {
			if entry.value.Kind() == reflect.Pointer && entry.value.IsNil() {
				c.Known.Add(child(key, entry.key), "is nil")
			}
			if family := f.tag.Get("keys"); family != "" && !slices.Contains(c.Names[family], entry.key) {
				c.Known.Include(child(key, entry.key), Unknown(family, entry.key, c.Names[family]))
			}
			c.value(child(key, entry.key), entry)
		}
	case isTable(v.Type()):
		c.table(key, layoutOf(v))
	default:
		c.Known.Include(key, c.plain(f))
	}
}

func (c *Context) table(key string, l layout) {
	if l.kind.IsValid() && l.kind.IsNil() && !c.troubled(key) {
		c.Known.Add(child(key, "kind"), "is missing")
	}
	for _, f := range l.fields {
		c.value(child(key, f.key), f)
	}
	for _, part := range l.structs {
		// An embedded struct's method is promoted, so it may run twice.
		if v, ok := reflect.TypeAssert[interface{ Validate() error }](part.Addr()); ok && !c.troubled(key) {
			c.Known.Include(key, v.Validate())
		}
	}
}

func (c *Context) troubled(table string) bool {
	return slices.ContainsFunc(c.Known, func(p sim.Problem) bool {
		return table == "" || p.Key == table || strings.HasPrefix(p.Key, table+".")
	})
}

func (c *Context) plain(f field) error {
	switch v := f.value; {
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		if v.Len() == 0 && f.is("required") && !f.is("may-be-empty") {
			return errors.New("is empty")
		}
		for i := range v.Len() {
			if err := c.plain(field{f.key, f.tag, v.Index(i)}); err != nil && v.Len() > 1 {
				return fmt.Errorf("value %d: %w", i+1, err)
			} else if err != nil {
				return err
			}
		}
		return distinct(f)
	case v.Kind() == reflect.String:
		return c.word(f)
	case v.CanInt():
		return inRange(f, float64(v.Int()))
	case v.CanFloat():
		if err := inRange(f, v.Float()); err != nil || v.Type() != reflect.TypeFor[sim.Duration]() {
			return err
		}
		if f.is("signed") {
			return c.wholeTicks(units.Time(math.Abs(v.Float())))
		}
		return c.wholeTicks(units.Time(v.Float()))
	}
	return nil
}

// distinct refuses a list that names a table twice.
func distinct(f field) error {
	names, _ := reflect.TypeAssert[[]string](f.value)
	for i := 0; i < len(names) && f.tag.Get("names") != "" && !f.is("repeatable"); i++ {
		if slices.Contains(names[:i], names[i]) {
			return fmt.Errorf("names %q twice", names[i])
		}
	}
	return nil
}

func (c *Context) word(f field) error {
	noun, choices := "value", strings.Fields(f.tag.Get("choices"))
	if f.value.String() == "" && f.is("optional") {
		return nil
	}
	if family := f.tag.Get("names"); family != "" {
		noun, choices = family, c.Names[family]
	} else if len(choices) == 0 {
		return nil
	}
	proper, ok := Match(f.value.String(), choices)
	if !ok {
		return Unknown(noun, f.value.String(), choices)
	}
	if proper != f.value.String() {
		f.value.SetString(proper)
	}
	return nil
}

func (c *Context) wholeTicks(t units.Time) error {
	switch ticks := float64(t / c.Dt); {
	case t < 0:
		return fmt.Errorf("%v is negative", t)
	case !(c.Dt > 0):
		return nil
	case ticks > MaxTicks:
		return fmt.Errorf("%v is more than %g ticks of dt = %v", t, MaxTicks, c.Dt)
	case math.Abs(ticks-math.Round(ticks)) > 1e-14*ticks+1e-9*min(1, ticks):
		return fmt.Errorf("%v is not a whole number of ticks of dt = %v", t, c.Dt)
	}
	return nil
}

// inRange checks a number against an interval such as "(0,1]" or "[1,)".
func inRange(f field, value float64) error {
	if math.IsNaN(value) {
		return errors.New("is not a number")
	}
	if math.Abs(value) > math.MaxFloat32 {
		return fmt.Errorf("%v is too large", f.value)
	}
	interval := f.tag.Get("range")
	if interval == "" {
		return nil
	}
	lowText, highText, _ := strings.Cut(interval[1:len(interval)-1], ",")
	var wanted []string
	ok := true
	if low, err := strconv.ParseFloat(lowText, 64); err == nil {
		open := interval[0] == '('
		ok = value > low || value == low && !open
		wanted = append(wanted, bound(f, low, open, "above", "at least"))
	}
	if high, err := strconv.ParseFloat(highText, 64); err == nil {
		open := interval[len(interval)-1] == ')'
		ok = ok && (value < high || value == high && !open)
		wanted = append(wanted, bound(f, high, open, "below", "at most"))
	}
	if ok {
		return nil
	}
	return fmt.Errorf("%v is out of range (want %s)", f.value, strings.Join(wanted, " and "))
}

// bound words one end of an interval, in the field's unit.
func bound(f field, end float64, open bool, ifOpen, ifClosed string) string {
	if open {
		ifClosed = ifOpen
	}
	return fmt.Sprint(ifClosed, " ", reflect.ValueOf(end).Convert(f.value.Type()))
}
