package format1

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/internal/format1/memory"
)

type snapshot struct {
	From       uint8 // the shortest lifetime that was saved
	Trial      trial
	Start, Now int64
	Posted     int64
	Events     []struct {
		Event     struct{ At, Arg int64 }
		Component string
		Slot      uint8
		Sequence  int64
	}
	Variables map[string][]byte
}

// wholeRun is the lifetime of what a reset keeps.
const wholeRun = 4

var slotNames = []string{"stimulate", "deliver", "integrate", "sample", "modulate", "learn", "observe"}

type trial struct {
	Index    int64   `json:"index"`
	Stimuli  int     `json:"stimuli"`
	Rows     int     `json:"rows"`
	Progress float64 `json:"progress"`
	Stage    string  `json:"stage"`
	Frozen   bool    `json:"frozen"`
}

type newSnapshot struct {
	Transient bool                    `json:"transient"`
	Trial     trial                   `json:"trial"`
	Start     int64                   `json:"start"`
	Now       int64                   `json:"now"`
	Posted    int64                   `json:"posted"`
	Events    []newEvent              `json:"events"`
	Variables map[string]*array.Array `json:"variables"`
}

type newEvent struct {
	At        int64  `json:"at"`
	Arg       int64  `json:"argument"`
	Component string `json:"component"`
	Slot      string `json:"slot"`
	Sequence  int64  `json:"sequence"`
}

func (s *snapshot) upgrade() *newSnapshot {
	upgraded := &newSnapshot{Transient: s.From < wholeRun, Trial: s.Trial, Start: s.Start, Now: s.Now, Posted: s.Posted}
	for _, e := range s.Events {
		upgraded.Events = append(upgraded.Events, newEvent{e.Event.At, e.Event.Arg, e.Component, slotNames[e.Slot], e.Sequence})
	}
	v := &variables{old: s.Variables, arrays: map[string]*array.Array{}, rows: s.Trial.Rows}
	// Labelled trials have a label for each of the most trials in a batch.
	v.maxRows = max(1, len(s.Variables["trial phases/labels"])/8)
	v.upgrade()
	upgraded.Variables = v.arrays
	return upgraded
}

// variables moves those of a snapshot from old to arrays. Names ending in a
// slash are the paths of components.
type variables struct {
	old           map[string][]byte
	arrays        map[string]*array.Array
	rows, maxRows int // trials in the current batch, and in the largest
}

func (v *variables) upgrade() {
	// Each kind of component is known by a variable that only it has.
	v.each("refractory until", v.refractory)
	v.each("frame 0/stamp", v.history)
	v.each("sample 0/at", v.samples)
	v.each("gradient/places", v.gradient)
	v.each("in flight", v.broadcasts)
	v.each("version", v.versions)
	for _, name := range slices.Sorted(maps.Keys(v.old)) {
		if v.has(name) && v.has(name+" rows") {
			v.arrays[name] = v.matrix(name)
		}
	}
	for name, bytes := range v.old {
		v.arrays[name] = &array.Array{Type: memory.Raw, Shape: []int{len(bytes)}, Bytes: bytes}
	}
}

// versions drops a projection's counts of the changes of its weights.
func (v *variables) versions(path string) {
	if strings.HasPrefix(path, "projection ") {
		delete(v.old, path+"version")
		delete(v.old, path+"delivered version")
	}
}

// each calls upgrade with the path of every component that has a variable.
func (v *variables) each(variable string, upgrade func(path string)) {
	for _, name := range slices.Sorted(maps.Keys(v.old)) {
		if strings.HasSuffix(name, "/"+variable) {
			upgrade(strings.TrimSuffix(name, variable))
		}
	}
}

func (v *variables) has(name string) bool {
	_, found := v.old[name]
	return found
}

// take removes an old variable, and returns its numbers.
func take[T array.Number](v *variables, name string) []T {
	bytes := v.old[name]
	delete(v.old, name)
	return array.Values[T](slices.Clone(bytes)) // the copy is aligned
}

// integer takes a variable that is one whole number.
func (v *variables) integer(name string) int { return int(take[int64](v, name)[0]) }

// matrix takes a matrix that was stored with its number of rows.
func (v *variables) matrix(name string) *array.Array {
	rows := v.integer(name + " rows")
	values := take[float32](v, name)
	return array.Of(values, rows, len(values)/max(rows, 1))
}

// drop removes the old variables whose names begin so.
func (v *variables) drop(prefix string) {
	maps.DeleteFunc(v.old, func(name string, _ []byte) bool { return strings.HasPrefix(name, prefix) })
}

// count returns how many numbered parts, such as "frame 0/", have a variable.
func (v *variables) count(path, part, variable string) (n int) {
	for v.has(fmt.Sprintf("%s%s %d/%s", path, part, n, variable)) {
		n++
	}
	return n
}

func putList[T array.Number](v *variables, name string, values []T) {
	v.arrays[name] = array.Of(values, len(values))
}
