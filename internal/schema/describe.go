package schema

import (
	"cmp"
	"reflect"
	"strings"
)

// KeyInfo describes a key for the reference.
type KeyInfo struct {
	Name, Type, Default string
	// Owner and Field are where it is declared.
	Owner reflect.Type
	Field string
	// Table is the type of the table that it holds, if it does. Suffix is
	// ".NAME" if it holds several.
	Table  reflect.Type
	Suffix string
}

// New returns a value of a table's type, with its defaults.
func New(t reflect.Type) reflect.Value {
	pointer := reflect.New(t)
	if defaulter, ok := reflect.TypeAssert[Defaulter](pointer); ok {
		defaulter.SetDefaults()
	}
	return pointer.Elem()
}

// Describe returns a table's own keys, and the interface of its kinds or nil.
func Describe(v reflect.Value) (keys []KeyInfo, kind reflect.Type) {
	if v.Kind() == reflect.Interface {
		return nil, v.Type()
	}
	for member, value := range v.Fields() {
		if name := member.Tag.Get("toml"); name != "" {
			keys = append(keys, describe(field{name, member.Tag, value}))
			keys[len(keys)-1].Owner, keys[len(keys)-1].Field = v.Type(), member.Name
		} else if member.Anonymous {
			inner, innerKind := Describe(value)
			keys, kind = append(keys, inner...), cmp.Or(kind, innerKind)
		}
	}
	return keys, kind
}

func describe(f field) KeyInfo {
	k, t := KeyInfo{Name: f.key}, f.value.Type()
	if t.Kind() == reflect.Map && isTable(t.Elem()) {
		t, k.Suffix = t.Elem(), ".NAME"
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	k.Type = typeName(t, f)
	if isTable(t) && t.Kind() != reflect.Map {
		k.Table = t
	}
	if f.is("required") {
		k.Default = "required"
	} else if !isTable(t) && !isUnset(f) {
		k.Default = "`" + literal(f) + "`"
	}
	return k
}

func typeName(t reflect.Type, f field) string {
	switch kind := t.Kind(); {
	case kind == reflect.Map:
		return "table of " + typeName(t.Elem(), f)
	case isTable(t):
		return "table"
	case kind == reflect.Slice && f.is("one-or-many"):
		return typeName(t.Elem(), f) + ", or a list"
	case kind == reflect.Slice:
		return "list of " + typeName(t.Elem(), f)
	case kind == reflect.Array:
		return "two of " + typeName(t.Elem(), f)
	case f.tag.Get("choices") != "":
		return "`" + strings.ReplaceAll(f.tag.Get("choices"), " ", "`, `") + "`"
	case f.tag.Get("names") != "":
		return "name"
	case f.is("or-list"):
		return "number, or a list"
	case f.is("path"):
		return "path"
	}
	name := cmp.Or(map[string]string{
		"int": "integer", "int64": "integer", "float32": "number", "float64": "number", "bool": "true or false", "string": "text", "Literal": "value",
	}[t.Name()], strings.ToLower(t.Name()))
	if interval := f.tag.Get("range"); interval != "" {
		name += " in " + strings.NewReplacer(",)", ", ∞)", "(,", "(-∞, ", ",", ", ").Replace(interval)
	}
	return name
}
