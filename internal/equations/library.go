package equations

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/sim"
)

//go:embed library
var library embed.FS

// Ready returns the names of the library's models of a family: "neuron" or "plasticity".
func Ready(family string) (names []string) {
	files, _ := fs.Glob(library, path.Join("library", family, "*.toml")) // the pattern is valid
	for _, file := range files {
		names = append(names, strings.TrimSuffix(path.Base(file), ".toml"))
	}
	return names
}

// Resolve writes the library's model that a table names, if any, into that table.
// The keys that the table has amend it. Texts returns a table's definition, and its other equations.
func Resolve[T any](family string, table *T, texts func(*T) (*Definition, []*string)) error {
	d, own := texts(table)
	if d.Library == "" {
		return nil
	}
	if d.Model != "" {
		return sim.Refuse("library", "cannot stand beside model; to compare models in arms or a sweep, give each a table of its own")
	}
	readyTable := new(T)
	if err := readLibrary(family, d.Library, readyTable); err != nil {
		return err
	}
	ready, readyTexts := texts(readyTable)
	var problems sim.Problems
	problems.Include("parameters", checkAgainst(d.Parameters, ready.Parameters))
	if len(problems) > 0 {
		return problems
	}
	all := ready.Model
	for i, text := range own {
		*text = cmp.Or(*text, *readyTexts[i])
		all += " " + *text
	}
	d.Library = ""
	d.Model = ready.Model
	d.Method = cmp.Or(d.Method, ready.Method)
	d.Initial = amended(ready.Initial, d.Initial)
	// A parameter of a key that the table replaces may be left without a use.
	used := anyName.FindAllString(fmt.Sprint(all, " ", slices.Collect(maps.Values(d.Initial)), slices.Collect(maps.Values(d.Parameters))), -1)
	maps.DeleteFunc(ready.Parameters, func(name string, _ []Expression) bool { return !slices.Contains(used, name) })
	d.Parameters = amended(ready.Parameters, d.Parameters)
	return nil
}

var anyName = regexp.MustCompile(namePattern)

func readLibrary[T any](family, model string, into *T) error {
	name, known := schema.Match(model, Ready(family))
	if !known {
		return sim.Refuse("library", "%v", schema.Unknown("model", model, Ready(family)))
	}
	text, err := library.ReadFile(path.Join("library", family, name+".toml"))
	if err != nil {
		return err
	}
	layer, err := schema.Parse(name, ".", text)
	if err != nil {
		return err
	}
	return schema.Decode(schema.Document{layer}, into).Err()
}

// amended returns some values with others in their place. Names match in any letter case.
func amended(values, others map[string][]Expression) map[string][]Expression {
	all := map[string][]Expression{}
	maps.Copy(all, values)
	for name, value := range others {
		spelling, known := schema.Match(name, slices.Collect(maps.Keys(values)))
		if !known {
			spelling = name
		}
		all[spelling] = value
	}
	return all
}

// checkAgainst refuses a constant of another dimension than the one it replaces.
// The equations would refuse it too, but at a line that the user did not write.
func checkAgainst(given, defaults map[string][]Expression) error {
	var problems sim.Problems
	for _, name := range slices.Sorted(maps.Keys(given)) {
		spelling, known := schema.Match(name, slices.Collect(maps.Keys(defaults)))
		if !known || len(given[name]) == 0 {
			continue
		}
		value, err := Constant(given[name][0])
		usual, usualErr := Constant(defaults[spelling][0])
		if err == nil && usualErr == nil && !value.Fits(usual.Dimension) {
			message := fmt.Sprintf("is %s, but must be %s, as in %q", value.described(), usual.described(), defaults[spelling][0])
			problems = append(problems, sim.Problem{Key: schema.Key(name), Offset: 1, Message: message})
		}
	}
	return problems.Err()
}
