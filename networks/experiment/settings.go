package experiment

import (
	"maps"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
)

// settingKey returns the dotted key of KEY=VALUE, in its usual spelling.
func settingKey(setting string) string {
	key, _, _ := strings.Cut(setting, "=")
	return schema.Key(schema.SplitKey(key)...)
}

// isWithin reports whether a dotted key is one of some others, or lies in one of their tables.
func isWithin(key string, tables ...string) bool {
	for _, table := range tables {
		if strings.HasPrefix(strings.ToLower(key)+".", strings.ToLower(table)+".") {
			return true
		}
	}
	return false
}

// effect is what a setting does to an experiment.
type effect struct {
	key string
	// idle says why it can change no result. It is nil if it can.
	idle *idleness
	// repeats is set if it may act, but gives the value that the key had anyway.
	repeats bool
}

func (e effect) refusal() error { return sim.Refuse(e.key, "has no effect: %s", e.idle.reason) }

// effects judges each setting of the form KEY=VALUE that the description was
// loaded with. The keys of files are not judged, since a file may extend
// another, or spell out every default.
func (x *Experiment) effects() (effects []effect) {
	origin := x.Description.origin
	for key, without := range origin.Settings() {
		if isWithin(key, "network") {
			effects = append(effects, x.shorthandEffect(key, without))
		} else {
			effects = append(effects, effect{key: key, idle: x.idle(key)})
		}
	}
	return effects
}

// shorthandEffect judges a key of [network] by the keys that it changes in the
// tables which the shorthand stands for.
func (x *Experiment) shorthandEffect(key string, without schema.Document) effect {
	e := effect{key: key}
	before, err := decodeDocument("", without)
	if err != nil {
		return e // the experiment is not whole without it
	}
	after, err := decodeDocument("", x.Description.origin)
	if err != nil {
		return e
	}
	if len(changedKeys(&before.Description, &after.Description)) == 0 {
		e.repeats = true
		return e
	}
	tablesBefore, _ := before.Expanded(1)
	tablesAfter, _ := after.Expanded(1)
	e.idle = &idleness{reason: "it changes no population and no projection"}
	for _, changed := range changedKeys(&tablesBefore, &tablesAfter) {
		e.idle = x.idle(changed)
		if e.idle == nil {
			break
		}
	}
	return e
}

// changedKeys lists the keys that only one of two networks has, or whose values differ.
func changedKeys(a, b *networks.Description) []string {
	changed := maps.Collect(schema.Flatten(a))
	for key, value := range schema.Flatten(b) {
		if earlier, ok := changed[key]; ok && earlier == value {
			delete(changed, key)
		} else {
			changed[key] = value
		}
	}
	return networks.Names(changed)
}

// vetSettings refuses the settings that have no effect. A run may keep one that
// only waits for a switch, and is warned. A test has no use for such a one.
func (x *Experiment) vetSettings() error {
	var problems sim.Problems
	for _, e := range x.effects() {
		switch {
		case e.idle == nil:
		case e.idle.standsReady && !x.Description.retest:
			x.warnings = append(x.warnings, "was given "+e.key+", which has no effect: "+e.idle.reason)
		default:
			problems.Include("", e.refusal())
		}
	}
	return problems.Err()
}

// tally gathers the effects that settings have in several experiments, such as
// the arms of a protocol. It is enough for a setting to act in one of them.
type tally struct {
	acts map[string]bool
	idle map[string]effect
}

func newTally() tally { return tally{map[string]bool{}, map[string]effect{}} }

func (t tally) add(e effect) {
	if e.idle != nil {
		t.idle[e.key] = e
	} else if !e.repeats {
		t.acts[e.key] = true
	}
}

// refusals returns an error for the keys that act nowhere.
func (t tally) refusals() error {
	var problems sim.Problems
	for _, key := range networks.Names(t.idle) {
		if !t.acts[key] {
			problems.Include("", t.idle[key].refusal())
		}
	}
	return problems.Err()
}

// maxValuesTried limits how many of a swept key's values are tried for an effect.
const maxValuesTried = 32

// CheckSweep refuses a sweep over a key that can change no result, at any
// value of any one of the other keys. An error is a [sim.Problems].
func (d *Description) CheckSweep() error {
	keys := d.Sweep.Keys()
	found := newTally()
	for varied, key := range keys {
		values := d.Sweep.Grid[key]
		if values == nil {
			values = d.Sweep.Choice[key]
		}
		if values == nil {
			values = d.Point(0).Values[varied:][:1] // one draw from a range
		}
		for _, value := range values[:min(len(values), maxValuesTried)] {
			if len(found.acts) == len(keys) {
				return nil
			}
			point := d.Point(0)
			point.Values[varied] = value
			d.tallyPoint(point, found)
		}
	}
	if err := found.refusals(); err != nil {
		return d.origin.Locate(sim.Refuse("sweep", "%s", oneLine(err)))
	}
	return nil
}

// tallyPoint passes over a point that cannot be built. That is reported when it is run.
func (d *Description) tallyPoint(p Point, found tally) {
	at, err := d.At(p)
	if err != nil {
		return
	}
	x, err := plan(&Experiment{Description: at})
	if err != nil {
		return
	}
	for _, e := range x.effects() {
		found.add(e)
	}
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }
