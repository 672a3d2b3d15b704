package equations

import (
	"embed"
	"io/fs"
	"maps"
	"path"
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

// Resolve reads the library's model that a definition names into an empty table,
// whose definition is ready. It then makes the definition that model, as amended.
func Resolve[T any](d *Definition, family string, table *T, ready *Definition) error {
	name, known := schema.Match(d.Library, Ready(family))
	if !known {
		return sim.Refuse("library", "%v", schema.Unknown("model", d.Library, Ready(family)))
	}
	if d.Model != "" {
		return sim.Refuse("model", "replaces library; give one or the other")
	}
	text, err := library.ReadFile(path.Join("library", family, name+".toml"))
	if err != nil {
		return err
	}
	layer, err := schema.Parse(name, ".", text)
	if err != nil {
		return err
	}
	problems := schema.Decode(schema.Document{layer}, table)
	problems.Include("parameters", checkAgainst(d.Parameters, ready.Parameters))
	if len(problems) > 0 {
		return problems
	}
	d.Library = ""
	d.Model = ready.Model
	d.Parameters = amended(ready.Parameters, d.Parameters)
	d.Initial = amended(ready.Initial, d.Initial)
	if d.Method == "" {
		d.Method = ready.Method
	}
	return nil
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
		if err == nil && usualErr == nil && !value.fits(usual.Dimension) {
			message := "is " + value.described() + ", but must be " + usual.described() + ", as in \"" + string(defaults[spelling][0]) + "\""
			problems = append(problems, sim.Problem{Key: schema.Key(name), Offset: 1, Message: message})
		}
	}
	return problems.Err()
}
