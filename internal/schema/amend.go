package schema

import (
	"reflect"
	"slices"

	"github.com/etasim/etasim/sim"
)

// amendment returns the amendment that a table embeds, or nil.
func (l *layout) amendment() *sim.Amendment {
	for _, part := range l.structs {
		if part.Type() == reflect.TypeFor[sim.Amendment]() && part.CanAddr() {
			return part.Addr().Interface().(*sim.Amendment)
		}
	}
	return nil
}

// dropUnamended leaves an amendment with just the keys that it gives.
func (l *layout) dropUnamended() {
	amendment := l.amendment()
	if amendment == nil || amendment.Amends == nil {
		return
	}
	l.fields = slices.DeleteFunc(l.fields, func(f field) bool { return !slices.Contains(amendment.Amends, f.key) })
}

// lacking returns the table's required keys that are not among those given.
func (l *layout) lacking(given []string) (keys []string) {
	for _, f := range l.fields {
		if f.is("required") && !slices.Contains(given, f.key) {
			keys = append(keys, f.key)
		}
	}
	return keys
}

// Missing returns the required keys that a table leaves out, which only an amendment can.
func Missing[T any](table *T) []string {
	var l layout
	l.add(reflect.ValueOf(table))
	amendment := l.amendment()
	if amendment == nil || amendment.Amends == nil {
		return nil
	}
	return l.lacking(amendment.Amends)
}

// Amend returns a copy of a table, with the keys that an amendment gives. If
// the table has a method Amended, that is then told those keys.
func Amend[T any](table, amendment *T) *T {
	amended := new(*table)
	fields := layoutOf(reflect.ValueOf(amended)).fields
	var keys []string
	for _, given := range layoutOf(reflect.ValueOf(amendment)).fields {
		keys = append(keys, given.key)
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == given.key })
		fields[i].value.Set(given.value)
	}
	if adapter, ok := reflect.TypeAssert[interface{ Amended(keys []string) }](reflect.ValueOf(amended)); ok {
		adapter.Amended(keys)
	}
	return amended
}
