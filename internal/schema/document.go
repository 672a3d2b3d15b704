// Package schema reads TOML into Go structs strictly, checks them, and writes
// them back. The struct tags that it follows are described at sim.Register.
//
// The TOML library only parses. Its own decoder stops at the first mistake,
// and lets several kinds of mistake pass.
package schema

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/etasim/etasim/sim"
)

// table is a parsed TOML table. Its values are of the parser's types.
type table = map[string]any

// Layer is one TOML file, or one setting from the command line.
type Layer struct {
	name, dir string
	text      string // empty for a setting
	tree      table
	replaces  toml.Key // the key of a setting

	// The file parsed once more, when a line is first asked for.
	meta       *toml.MetaData
	primitives map[string]toml.Primitive
}

// Parse reads a TOML file. Errors refer to it by name, and its paths are
// relative to dir.
func Parse(name, dir string, content []byte) (*Layer, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, sim.Problems{{Place: name, Message: err.Error()}}
	}
	l := &Layer{name: name, dir: dir, text: string(content)}
	var syntax toml.ParseError
	_, err = parse(l.text, &l.tree)
	if errors.As(err, &syntax) {
		return nil, sim.Problems{{Place: fmt.Sprintf("%s:%d", name, syntax.Position.Line), Message: syntax.Message}}
	}
	return l, err
}

// ParseGenerated is Parse for text that the user has not seen, so errors give no line of it.
func ParseGenerated(name, dir, text string) (*Layer, error) {
	l, err := Parse(name, dir, []byte(text))
	if err == nil {
		l.text = ""
	}
	return l, err
}

// Setting reads KEY=VALUE, where the value is TOML or a bare word. A path is
// relative to dir.
func Setting(setting, dir string) (*Layer, error) {
	l := &Layer{name: "--set", dir: dir}
	key, value, found := strings.Cut(setting, "=")
	l.replaces = SplitKey(key)
	if !found || l.replaces == nil {
		return nil, sim.Problems{{Place: l.name, Message: fmt.Sprintf("%q is not KEY=VALUE", setting)}}
	}
	value = strings.TrimSpace(value)
	var parsed table
	if _, err := parse("value = "+value, &parsed); err != nil && strings.IndexAny(value, `[{"'`) == 0 {
		return nil, sim.Problems{{Place: l.name, Key: l.replaces.String(), Message: fmt.Sprintf("%s is not a TOML value", value)}}
	} else if err != nil || len(parsed) != 1 {
		parsed = table{"value": value}
	}
	l.tree = table{l.replaces[len(l.replaces)-1]: parsed["value"]}
	for _, part := range slices.Backward(l.replaces[:len(l.replaces)-1]) {
		l.tree = table{part: l.tree}
	}
	return l, nil
}

func parse(text string, into *table) (toml.MetaData, error) {
	if err := checkNesting(text); err != nil {
		return toml.MetaData{}, err
	}
	return toml.Decode(text, into)
}

// Key joins parts into a dotted key, with quotes where TOML needs them.
func Key(parts ...string) string { return toml.Key(parts).String() }

// SplitKey is the inverse of Key. It returns nil for anything else.
func SplitKey(key string) []string {
	if meta, err := parse(key+" = 0", new(table)); err == nil && len(meta.Keys()) == 1 {
		return meta.Keys()[0]
	}
	return nil
}

// Take removes a top-level key that holds a string, and returns its value.
func (l *Layer) Take(key string) (value string, found bool, err error) {
	spelling, found := find(l.tree, key)
	value, isString := l.tree[spelling].(string)
	if found && !isString {
		return "", false, l.Refuse(spelling, mismatch(l.tree[spelling], "a string"))
	}
	delete(l.tree, spelling)
	return value, found, nil
}

// Refuse places an error at a top-level key.
func (l *Layer) Refuse(key string, err error) error {
	return sim.Problems{{Place: l.place([]string{key}).String(), Key: key, Message: err.Error()}}
}

// Document is a stack of layers. Later ones override earlier ones: files
// merge table by table, and a setting replaces whatever its key held.
type Document []*Layer

// Settings yields the key of each setting, and the document without that setting.
func (d Document) Settings() iter.Seq2[string, Document] {
	return func(yield func(string, Document) bool) {
		for i, l := range d {
			if l.replaces != nil && !yield(l.replaces.String(), slices.Concat(d[:i], d[i+1:])) {
				return
			}
		}
	}
}

func (d Document) merged() table {
	tree := table{}
	for _, l := range d {
		tree = merge(tree, l.tree, len(l.replaces))
	}
	return tree
}

// merge lays over on top of under, without changing either. Keys match in any
// letter case. If levels is positive, tables merge only above that level.
func merge(under, over table, levels int) table {
	merged, spellings := maps.Clone(under), map[string]string{}
	for key := range under {
		spellings[strings.ToLower(key)] = key
	}
	for _, key := range slices.Sorted(maps.Keys(over)) {
		value := over[key]
		if earlier, ok := spellings[strings.ToLower(key)]; ok {
			delete(spellings, strings.ToLower(key))
			if _, twice := over[earlier]; !twice {
				key = earlier
			}
		}
		lower, isTable := under[key].(table)
		if upper, ok := value.(table); ok && isTable && levels != 1 {
			value = merge(lower, upper, levels-1)
		}
		merged[key] = value
	}
	return merged
}

// find returns a table's spelling of a key.
func find(t table, key string) (string, bool) {
	if _, ok := t[key]; ok {
		return key, true
	}
	return Match(key, slices.Sorted(maps.Keys(t)))
}
