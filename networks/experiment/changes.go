package experiment

import (
	"cmp"
	"maps"
	"slices"
)

// Change is a key in which two descriptions differ, with its values as TOML.
type Change struct{ Key, Before, After string }

// Changes lists how d differs from another description, in the order of the
// keys. A key that one of them lacks has the value "nothing" there.
func (d *Description) Changes(before *Description) []Change {
	old := maps.Collect(before.Keys())
	now := maps.Collect(d.Keys())
	all := maps.Clone(old)
	maps.Copy(all, now)
	var changes []Change
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if old[key] != now[key] {
			changes = append(changes, Change{Key: key, Before: cmp.Or(old[key], "nothing"), After: cmp.Or(now[key], "nothing")})
		}
	}
	return changes
}
