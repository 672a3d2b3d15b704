package schema

import (
	"encoding"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// field is a key of a table, and the Go value that holds it.
type field struct {
	key   string
	tag   reflect.StructTag
	value reflect.Value
}

func (f field) is(property string) bool {
	return slices.Contains(strings.Fields(f.tag.Get("is")), property)
}

// layout is how a Go value maps to a table.
type layout struct {
	fields []field
	// kind is the interface that the table's "kind" selects for, if it has one.
	kind reflect.Value
	// structs are all the structs whose fields the table holds.
	structs []reflect.Value
}

// layoutOf flattens a struct or an interface. Embedded structs, and the model
// in an embedded interface, have their keys in the same table.
func layoutOf(v reflect.Value) (l layout) {
	l.add(v)
	l.dropUnamended()
	return l
}

func (l *layout) add(v reflect.Value) {
	if v.Kind() == reflect.Interface {
		l.kind = v
		if v.IsNil() {
			return
		}
		v = v.Elem()
	}
	v = reflect.Indirect(v)
	for member, value := range v.Fields() {
		if key := member.Tag.Get("toml"); key != "" {
			l.fields = append(l.fields, field{key, member.Tag, value})
		} else if member.Anonymous {
			l.add(value)
		}
	}
	l.structs = append(l.structs, v)
}

func (l *layout) keys() (keys []string) {
	if l.kind.IsValid() {
		keys = append(keys, "kind")
	}
	for _, f := range l.fields {
		keys = append(keys, f.key)
	}
	return keys
}

// isText reports whether a type is written as a string that it parses itself.
func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// isTable reports whether a type is written as a table.
func isTable(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Map || t.Kind() == reflect.Interface || t.Kind() == reflect.Struct && !isText(t)
}

// entries returns a map's entries, sorted, as fields with the map's tag.
func entries(m field) (fields []field) {
	values := map[string]reflect.Value{}
	for key, value := range m.value.Seq2() {
		values[key.String()] = value
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fields = append(fields, field{key, m.tag, values[key]})
	}
	return fields
}

// child returns the dotted key of a table's member.
func child(table, key string) string { return strings.TrimPrefix(table+"."+Key(key), ".") }
