package schema

import (
	"reflect"
	"strings"
)

// Unmet returns what a dotted key needs of another key in its table and does not
// have, by its tag "needs", or else "". The tag is KEY=VALUE, or KEY!=VALUE.
func Unmet[T any](root *T, key string) string {
	current := field{value: reflect.ValueOf(root)}
	var siblings []field
	for _, part := range SplitKey(key) {
		switch {
		case isUnset(current) || !isTable(current.value.Type()):
			return ""
		case current.value.Kind() == reflect.Map:
			siblings = entries(current)
		default:
			siblings = layoutOf(current.value).fields
		}
		var found bool
		current, found = fieldNamed(siblings, part)
		if !found {
			return ""
		}
	}
	name, value, _ := strings.Cut(current.tag.Get("needs"), "=")
	name, differs := strings.CutSuffix(name, "!")
	other, found := fieldNamed(siblings, name)
	if !found || isUnset(other) {
		return ""
	}
	actual := literal(other)
	if (strings.Trim(actual, `"`) == value) != differs {
		return ""
	}
	return name + " is " + actual
}

func fieldNamed(fields []field, name string) (field, bool) {
	for _, f := range fields {
		if strings.EqualFold(f.key, name) {
			return f, true
		}
	}
	return field{}, false
}
