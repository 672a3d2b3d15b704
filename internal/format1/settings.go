package format1

import (
	"maps"
	"slices"

	"github.com/BurntSushi/toml"
)

// Settings returns those, as KEY=VALUE, that make an experiment of format 1 mean
// what it meant then. They give later keys the value that stands for the old behaviour.
func Settings(experiment string) (settings []string) {
	var old struct {
		Data       *struct{ Kind string }
		Protocol   *struct{}
		Projection map[string]struct{ Sign string }
	}
	if _, err := toml.Decode(experiment, &old); err != nil {
		return nil // whoever loads the experiment says what is wrong with it
	}
	if old.Data != nil {
		settings = append(settings, "data.inherit=false", "data.renumber=false")
	}
	if old.Data != nil && old.Data.Kind == "csv" {
		settings = append(settings, "data.keep_index=true", "data.nested=false", `data.label_case="ignored"`)
	}
	if old.Protocol != nil {
		settings = append(settings, `protocol.record_probes="last"`)
	}
	for _, name := range slices.Sorted(maps.Keys(old.Projection)) {
		table := toml.Key{"projection", name}.String()
		settings = append(settings, table+`.out_of_bounds="clip"`)
		if slices.Contains([]string{"", "auto"}, old.Projection[name].Sign) {
			settings = append(settings, table+`.sign="either"`)
		}
	}
	return settings
}
