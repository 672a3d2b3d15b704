package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/etasim/etasim/sim"
)

// maxProblems bounds a report, since finding a line takes a pass over the file.
const maxProblems = 100

// Locate gives each of an error's problems its file and line, and puts them
// in that order. A key is reported once. Other errors pass through.
func (d Document) Locate(err error) error {
	var problems sim.Problems
	if len(d) == 0 || !errors.As(err, &problems) {
		return err
	}
	var located sim.Problems
	places := map[string]place{}
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		if _, seen := places[problem.Key]; !seen {
			layer, key := d.origin(SplitKey(problem.Key))
			places[problem.Key] = layer.place(key).at(problem.Offset)
			problem.Place = places[problem.Key].String()
			located = append(located, problem)
		}
	}
	slices.SortStableFunc(located, func(a, b sim.Problem) int {
		p, q := places[a.Key], places[b.Key]
		return cmp.Or(cmp.Compare(slices.Index(d, p.Layer), slices.Index(d, q.Layer)), cmp.Compare(p.line, q.line))
	})
	if more := len(problems) - maxProblems; more > 0 {
		located.Add("", "and %d more", more)
	}
	return located
}

// Dir returns the folder to which the paths under a key are relative.
func (d Document) Dir(key ...string) string {
	if len(d) == 0 {
		return "."
	}
	layer, _ := d.origin(key)
	return layer.dir
}

// origin returns the last layer that has the most of a key, and that part of
// the key as the layer spells it.
func (d Document) origin(key []string) (origin *Layer, longest []string) {
	for _, l := range d {
		var spelled []string
		for tree := l.tree; len(spelled) < len(key); {
			part, ok := find(tree, key[len(spelled)])
			if !ok {
				break
			}
			spelled = append(spelled, part)
			tree, _ = tree[part].(table)
		}
		// A setting is not to blame for the rest of its table.
		if origin == nil || len(spelled) > len(longest) || len(spelled) == len(longest) && len(spelled) >= len(l.replaces) {
			origin, longest = l, spelled
		}
	}
	return origin, longest
}

// place is a line of a layer, or the whole of it if line is zero.
type place struct {
	*Layer
	line, column int
	start        int // the byte at which the parser places the key's value
}

// at narrows the place of a string to one of its bytes, counted from 1, if that is positive.
func (p place) at(offset int) place {
	if offset == 0 || p.line == 0 {
		return p
	}
	line, column := within(p.text, p.start, offset-1)
	return place{Layer: p.Layer, line: cmp.Or(line, p.line), column: column}
}

func (p place) String() string {
	if p.line == 0 {
		return p.name
	}
	if p.column > 0 {
		return fmt.Sprintf("%s:%d:%d", p.name, p.line, p.column)
	}
	return fmt.Sprintf("%s:%d", p.name, p.line)
}

// refusal fails to decode. The parser tells a key's line only in an error.
type refusal struct{}

func (*refusal) UnmarshalTOML(any) error { return errors.ErrUnsupported }

func (l *Layer) place(key []string) place {
	if l.meta == nil {
		meta, _ := toml.Decode(l.text, &l.primitives) // it has parsed before
		l.meta = &meta
	}
	for level := l.primitives; len(key) > 0 && len(level) > 0; {
		spelling, _ := Match(key[0], slices.Sorted(maps.Keys(level)))
		value, ok := level[spelling]
		if !ok {
			break
		}
		var at toml.ParseError
		key = key[1:]
		if len(key) == 0 && errors.As(l.meta.PrimitiveDecode(value, new(refusal)), &at) && at.Position.Line > 0 {
			return place{Layer: l, line: at.Position.Line, start: at.Position.Start}
		}
		level = nil
		_ = l.meta.PrimitiveDecode(value, &level) // stays empty unless it is a table
		if len(key) == 0 && len(level) > 0 {
			// A table that is only implied has no line, so take one of its keys.
			key = []string{slices.Min(slices.Collect(maps.Keys(level)))}
		}
	}
	return place{Layer: l}
}
