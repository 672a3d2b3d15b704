package schema

import (
	"fmt"
	"iter"
	"reflect"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/etasim/etasim/internal/kinds"
)

// Encode writes a struct as TOML that decodes to the same values.
func Encode[T any](v *T) string {
	var out strings.Builder
	walk("", field{value: reflect.ValueOf(v)}, func(table string, pairs [][2]string) {
		if table != "" {
			fmt.Fprintf(&out, "\n[%s]\n", table)
		}
		for _, pair := range pairs {
			fmt.Fprintf(&out, "%s = %s\n", Key(pair[0]), onLines(pair[1]))
		}
	})
	return out.String()
}

var lineEnds = strings.NewReplacer(`\\`, `\\`, `\n`, "\n")

// onLines writes a string that has line ends on as many lines.
func onLines(value string) string {
	if !strings.HasPrefix(value, `"`) || lineEnds.Replace(value) == value {
		return value
	}
	return `"""` + "\n" + lineEnds.Replace(value[1:]) + `""`
}

// Flatten yields what Encode writes, as dotted keys and their values.
func Flatten[T any](v *T) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		more := true
		walk("", field{value: reflect.ValueOf(v)}, func(table string, pairs [][2]string) {
			for _, pair := range pairs {
				more = more && yield(child(table, pair[0]), pair[1])
			}
		})
	}
}

// walk visits a table's keys and values, and then the tables within it.
func walk(key string, f field, visit func(table string, pairs [][2]string)) {
	var pairs [][2]string
	var members, tables []field
	if f.value.Kind() == reflect.Map {
		members = entries(f)
	} else {
		l := layoutOf(f.value)
		members = l.fields
		if l.kind.IsValid() {
			pairs = append(pairs, [2]string{"kind", quote(kinds.NameOf(l.kind))})
		}
	}
	for _, member := range members {
		switch {
		case isUnset(member):
		case isTable(member.value.Type()):
			tables = append(tables, member)
		default:
			pairs = append(pairs, [2]string{member.key, literal(member)})
		}
	}
	if len(pairs) > 0 || f.value.Kind() != reflect.Map {
		visit(key, pairs)
	}
	for _, member := range tables {
		walk(child(key, member.key), member, visit)
	}
}

// isUnset reports whether a field is an optional key that was left out.
func isUnset(f field) bool {
	kind := f.value.Kind()
	optional := kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Interface || kind == reflect.String
	return optional && f.value.IsZero()
}

func literal(f field) string {
	v := reflect.Indirect(f.value)
	switch {
	case v.Type() == reflect.TypeFor[Literal]():
		return v.String()
	case isText(v.Type()):
		text := fmt.Sprint(v)
		if _, err := strconv.ParseFloat(text, 64); err == nil || f.is("or-list") {
			return text
		}
		return quote(text)
	case v.Kind() == reflect.String:
		return quote(v.String())
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = literal(field{value: v.Index(i)})
		}
		if len(items) == 1 && f.is("one-or-many") {
			return items[0]
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return fmt.Sprint(v)
}

func quote(text string) string {
	quoted, _ := toml.Marshal(text) // a string always encodes
	return string(quoted)
}
