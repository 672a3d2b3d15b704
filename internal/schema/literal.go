package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Literal is any TOML value, as text. It waits for a key that gives it a type.
type Literal string

func literalOf(value any) Literal {
	var items []string
	switch value := value.(type) {
	case string:
		return Literal(quote(value))
	case float64:
		text := strconv.FormatFloat(value, 'g', -1, 64)
		if !strings.ContainsAny(text, ".eIN") {
			text += ".0"
		}
		return Literal(strings.ToLower(text))
	case []any:
		for _, item := range value {
			items = append(items, string(literalOf(item)))
		}
		return Literal("[" + strings.Join(items, ", ") + "]")
	case table:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, Key(key)+" = "+string(literalOf(value[key])))
		}
		return Literal("{" + strings.Join(items, ", ") + "}")
	}
	return Literal(fmt.Sprint(value))
}

// Plain returns a string without its quotes, and anything else as it is.
func (l Literal) Plain() string {
	var parsed table
	if _, err := parse("value = "+string(l), &parsed); err == nil {
		if text, ok := parsed["value"].(string); ok {
			return text
		}
	}
	return string(l)
}

// undot turns the tables within a table into dotted keys, so that a.b = 1 and
// "a.b" = 1 are alike.
// Only a key at the top stands for a dotted one. Further down, a dot is part of a
// name, as in projection."layer1.forward".weight.
func undot(t table) table {
	flat := table{}
	var add func(key string, value any)
	add = func(key string, value any) {
		inner, isTable := value.(table)
		if !isTable {
			flat[key] = value
		}
		for name, value := range inner {
			add(child(key, name), value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t)) {
		add(key, t[key])
	}
	return flat
}
