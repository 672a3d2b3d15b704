package schema

import (
	"encoding"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/kinds"
	"github.com/etasim/etasim/sim"
)

// Defaulter is a struct whose defaults are not its zero value.
type Defaulter interface{ SetDefaults() }

// Decode sets the fields of a struct that the document names, and returns the
// unknown keys and the values of a wrong type. Those fields keep their values.
func Decode[T any](d Document, into *T) sim.Problems {
	dec := decoder{Document: d}
	dec.value("", d.merged(), field{value: reflect.ValueOf(into).Elem()})
	return dec.problems
}

type decoder struct {
	Document
	problems sim.Problems
}

func (d *decoder) value(key string, from any, to field) {
	v := to.value
	if v.Kind() == reflect.Pointer {
		d.optional(key, from, to)
		return
	}
	if !isTable(v.Type()) {
		d.problems.Include(key, d.plain(key, from, to))
		return
	}
	t, ok := from.(table)
	switch {
	case !ok:
		d.problems.Include(key, mismatch(from, "a table"))
	case v.Kind() == reflect.Map:
		d.named(key, t, to)
	default:
		d.table(key, t, v)
	}
}

func (d *decoder) optional(key string, from any, to field) {
	pointer, before := to.value, len(d.problems)
	if pointer.IsNil() {
		pointer = New(pointer.Type().Elem()).Addr()
	}
	d.value(key, from, field{to.key, to.tag, pointer.Elem()})
	if len(d.problems) == before || isTable(pointer.Type()) {
		to.value.Set(pointer)
	}
}

// names returns a table's keys, sorted, and refuses any that differ only in case.
func (d *decoder) names(key string, t table) []string {
	names, seen := slices.Sorted(maps.Keys(t)), map[string]string{}
	for _, name := range names {
		if other, twice := seen[strings.ToLower(name)]; twice {
			d.problems.Add(child(key, name), "is also given as %q", other)
		}
		seen[strings.ToLower(name)] = name
	}
	return names
}

// named decodes a table whose keys the user chooses.
func (d *decoder) named(key string, t table, to field) {
	if to.value.IsNil() {
		to.value.Set(reflect.MakeMap(to.value.Type()))
	}
	if to.is("dotted") {
		t = undot(t)
	}
	for _, name := range d.names(key, t) {
		entry := reflect.New(to.value.Type().Elem()).Elem()
		d.value(child(key, name), t[name], field{name, to.tag, entry})
		to.value.SetMapIndex(reflect.ValueOf(name), entry)
	}
}

func (d *decoder) table(key string, t table, v reflect.Value) {
	l, noun := layoutOf(v), "key"
	if l.kind.IsValid() {
		err := chooseKind(t, l.kind)
		d.problems.Include(child(key, "kind"), err)
		l, noun = layoutOf(v), kinds.NameOf(l.kind)+" key"
		if err != nil {
			noun = "" // which keys belong to the kind is not known
		}
	}
	var given []string
	for _, name := range d.names(key, t) {
		known, ok := Match(name, l.keys())
		given = append(given, known)
		if i := slices.IndexFunc(l.fields, func(f field) bool { return f.key == known }); i >= 0 {
			d.value(child(key, known), t[name], l.fields[i])
		} else if !ok && noun != "" {
			d.problems.Include(child(key, name), Unknown(noun, name, l.keys()))
		}
	}
	lacking := l.lacking(given)
	if len(lacking) > 0 && l.amendment() != nil {
		l.amendment().Amends = append([]string{}, given...)
		return
	}
	for _, required := range lacking {
		d.problems.Add(child(key, required), "is missing")
	}
}

// chooseKind fills an interface with the defaults of the table's kind. Without
// that key, it keeps what it holds.
func chooseKind(t table, kind reflect.Value) error {
	choices := kinds.Names(kind.Type())
	spelling, given := find(t, "kind")
	if !given {
		if kind.IsNil() {
			return fmt.Errorf("is missing (have: %s)", strings.Join(choices, ", "))
		}
		return nil
	}
	word, ok := t[spelling].(string)
	if !ok {
		return mismatch(t[spelling], "a string")
	}
	name, ok := Match(word, choices)
	if !ok {
		kind.SetZero()
		return Unknown("kind", word, choices)
	}
	kind.Set(kinds.New(kind.Type(), name))
	return nil
}

// plain decodes anything but a table.
func (d *decoder) plain(key string, from any, to field) error {
	v := to.value
	if v.Type() == reflect.TypeFor[Literal]() {
		v.SetString(string(literalOf(from)))
		return nil
	}
	if text, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		switch from.(type) {
		case string, int64, float64:
			return text.UnmarshalText(fmt.Append(nil, from))
		}
		if to.is("or-list") {
			return text.UnmarshalText([]byte(literalOf(from)))
		}
		return mismatch(from, "a quantity")
	}
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Array {
		return d.list(key, from, to)
	}
	if path, ok := from.(string); ok && to.is("path") && path != "" && !filepath.IsAbs(path) {
		layer, _ := d.origin(SplitKey(key))
		absolute, err := filepath.Abs(filepath.Join(layer.dir, path))
		if err != nil {
			return err
		}
		from = absolute
	}
	return scalar(from, v)
}

// list decodes an array.
func (d *decoder) list(key string, from any, to field) error {
	items, isArray := from.([]any)
	if tables, ok := from.([]table); ok { // the parser's type for an array of nothing but tables
		for _, t := range tables {
			items, isArray = append(items, t), true
		}
	}
	if !isArray && !to.is("one-or-many") {
		return mismatch(from, "an array")
	} else if !isArray {
		items = []any{from}
	}
	list := reflect.New(to.value.Type()).Elem()
	if list.Kind() == reflect.Slice {
		list.Set(reflect.MakeSlice(list.Type(), len(items), len(items)))
	} else if list.Len() != len(items) {
		return fmt.Errorf("has %d values, want %d", len(items), list.Len())
	}
	for i, item := range items {
		if err := d.plain(key, item, field{to.key, to.tag, list.Index(i)}); err != nil {
			return fmt.Errorf("value %d: %w", i+1, err)
		}
	}
	to.value.Set(list)
	return nil
}

func scalar(from any, v reflect.Value) error {
	switch number := from.(type) {
	case int64:
		if v.CanFloat() {
			from = float64(number)
		}
	case float64:
		if v.CanInt() && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			from = int64(number)
		}
	}
	value := reflect.ValueOf(from)
	if value.Kind() == v.Kind() || value.CanFloat() && v.CanFloat() || value.CanInt() && v.CanInt() && !v.OverflowInt(value.Int()) {
		v.Set(value.Convert(v.Type()))
		return nil
	}
	wanted := map[reflect.Kind]string{reflect.Bool: "true or false", reflect.String: "a string", reflect.Float64: "a number", reflect.Float32: "a number"}
	if v.CanInt() {
		return mismatch(from, "a whole number")
	}
	return mismatch(from, wanted[v.Kind()])
}

func mismatch(from any, wanted string) error {
	switch from.(type) {
	case table:
		from = "a table"
	case []table:
		from = "an array of tables"
	case []any:
		from = "an array"
	case string:
		from = fmt.Sprintf("%.60q", from)
	}
	return fmt.Errorf("want %s, not %v", wanted, from)
}
