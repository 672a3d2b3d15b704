package experiment_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/etasim/etasim/internal/kinds"
	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// outsideExperiments are the keys whose effect shows only in a run folder. The
// command line's tests cover them.
var outsideExperiments = []string{"name", "analysis", "arm", "protocol", "sweep", "responses.false_discovery_rate"}

// writtenOut are the keys that checking replaces by what they stand for. The tests of package equations cover them.
var writtenOut = []string{"neuron(equations).library", "plasticity(equations).library"}

// Each key of each table and kind must change the outcome of one of the small
// experiments in testdata/keys, or else be refused wherever it is changed. A new
// kind needs such a specimen, and so does a key that acts only beside another.
func TestEveryKeyActsOrIsRefused(t *testing.T) {
	places := map[string][]place{}
	for _, s := range loadSpecimens(t) {
		walkKeys(reflect.ValueOf(s.Description), "", "", func(id string, p place) {
			p.specimen = s
			places[id] = append(places[id], p)
		})
	}
	for _, id := range registeredKeys(reflect.TypeFor[experiment.Description](), "") {
		if places[id] == nil {
			t.Errorf("%s: no specimen in testdata/keys has its table and kind", id)
			continue
		}
		switch found := tryChanges(t, places[id]); {
		case found.acts:
		case found.ignored != nil:
			t.Errorf("%s: these settings are accepted and change nothing: %q", id, found.ignored)
		case !found.given:
			t.Errorf("%s: no specimen gives it a value, and no guess acts", id)
		default:
			t.Logf("%s: every change is refused", id)
		}
	}
}

// specimen is a small experiment.
type specimen struct {
	*experiment.Description
	text    string
	values  map[string]string // by dotted key
	outcome string
}

func loadSpecimens(t *testing.T) (specimens []*specimen) {
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS("testdata/keys")))
	writeSpecimenData(t, dir)
	paths, err := filepath.Glob(filepath.Join(dir, "*.toml"))
	testkit.Must(t, err)
	for _, path := range paths {
		d, err := experiment.Load(path)
		testkit.Must(t, err)
		outcome, err := outcomeOf(t, d)
		testkit.Must(t, err)
		same, err := d.With()
		testkit.Must(t, err)
		if again, _ := outcomeOf(t, same); again != outcome {
			t.Fatalf("%s has another outcome when nothing is changed", path)
		}
		specimens = append(specimens, &specimen{d, d.TOML(), maps.Collect(d.Keys()), outcome})
	}
	return specimens
}

// outcomeOf runs an experiment, and returns a hash of all that it yields. A
// failure under way is an outcome too; the error is a refusal.
func outcomeOf(t *testing.T, d *experiment.Description) (string, error) {
	x, err := experiment.New(d)
	if err != nil {
		return "", err
	}
	pool := tensor.NewPool(1)
	defer pool.Close()
	if err := x.Start(pool); err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, recording := range x.Recordings {
		recording.Sink = func(values []float64) error {
			_, err := fmt.Fprint(hash, values)
			return err
		}
	}
	if err := stepSpecimen(x, hash); err != nil {
		return err.Error(), nil
	}
	for x.Phase() != experiment.Finished {
		evaluation, err := x.Step()
		if err != nil {
			return err.Error(), nil
		}
		if evaluation != nil {
			fmt.Fprint(hash, evaluation.Surprise.Values())
		}
		if evaluation != nil && evaluation.Playback != nil {
			fmt.Fprint(hash, evaluation.Playback.Trials, evaluation.Playback.Layers[0].Activity.Values())
		}
	}
	testkit.Must(t, x.WriteWeights(hash))
	return string(hash.Sum(nil)), nil
}

// keyID names a key apart from the name of its table, as in "neuron(lif).tau".
func keyID(table, key string) string { return strings.TrimPrefix(table+"."+key, ".") }

func kindID(table, kind string) string { return table + "(" + kind + ")" }

// registeredKeys lists the keys of a type of table, of its kinds, and of the tables within it.
func registeredKeys(table reflect.Type, id string) (ids []string) {
	keys, family := schema.Describe(schema.New(table))
	for _, key := range keys {
		switch inner := keyID(id, key.Name); {
		case slices.Contains(outsideExperiments, inner) || slices.Contains(writtenOut, inner):
		case key.Table != nil:
			ids = append(ids, registeredKeys(key.Table, tableID(inner, key.Table))...)
		default:
			ids = append(ids, inner)
		}
	}
	if id == "stimuli" {
		return ids // its kinds are those of [data]
	}
	for _, kind := range kinds.Names(family) {
		ids = append(ids, registeredKeys(kinds.New(family, kind).Elem().Type(), kindID(id, kind))...)
	}
	return distinctTexts(ids)
}

// tableID gives one name to a family of kinds wherever it stands, as optimisers stand in every rule.
func tableID(id string, table reflect.Type) string {
	if table.Kind() == reflect.Interface {
		return id[strings.LastIndex(id, ".")+1:]
	}
	return id
}

func distinctTexts(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// place is a key of one table of a specimen.
type place struct {
	specimen *specimen
	key      string // dotted
	field    reflect.StructField
}

// walkKeys visits each key of a table, whether it is set or not.
func walkKeys(table reflect.Value, id, path string, visit func(id string, p place)) {
	if table.Kind() == reflect.Interface && !table.IsNil() {
		id = kindID(id, kinds.NameOf(table))
		table = table.Elem()
	}
	table = reflect.Indirect(table)
	if table.Kind() != reflect.Struct {
		return
	}
	keys, _ := schema.Describe(table)
	for field, value := range table.Fields() {
		name := field.Tag.Get("toml")
		if name == "" {
			if field.Anonymous {
				walkKeys(value, id, path, visit)
			}
			continue
		}
		key := keys[slices.IndexFunc(keys, func(k schema.KeyInfo) bool { return k.Name == name })]
		switch {
		case key.Table == nil:
			visit(keyID(id, name), place{key: keyID(path, name), field: field})
		case value.Kind() == reflect.Map:
			for entry, inner := range value.Seq2() {
				walkKeys(inner, keyID(id, name), keyID(path, schema.Key(name, entry.String())), visit)
			}
		default:
			walkKeys(value, tableID(keyID(id, name), key.Table), keyID(path, name), visit)
		}
	}
}

// finding is what changing a key did.
type finding struct {
	acts    bool
	given   bool     // whether any specimen has a value for it
	ignored []string // the settings that were accepted and changed nothing
}

func tryChanges(t *testing.T, places []place) (found finding) {
	for _, p := range places {
		settings, given := p.changes()
		found.given = found.given || given
		for _, setting := range settings {
			d, err := p.specimen.With(setting)
			if err != nil || d.TOML() == p.specimen.text {
				continue
			}
			outcome, err := outcomeOf(t, d)
			isPermission := p.key == "data.overlap" // it acts by lifting a refusal
			if err != nil && !isPermission {
				continue
			}
			if outcome != p.specimen.outcome {
				return finding{acts: true}
			}
			if given { // otherwise the setting may only spell out the default
				found.ignored = append(found.ignored, p.specimen.Name+": "+setting)
			}
		}
	}
	return found
}

// guesses are tried for a key that has no value.
var guesses = []string{
	"true", "false", "2", "0.5", "4", "[0]", "[0, 2]", `["1ms", "3ms"]`,
	`"2ms"`, `"-60mV"`, `"-70mV"`, `"1mV"`, `"10Hz"`, `"10pA"`, `"1nS"`,
}

// changes returns settings that give the key other values, and whether it has one.
func (p place) changes() (settings []string, given bool) {
	add := func(key string, values ...string) {
		for _, value := range values {
			settings = append(settings, key+"="+value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.specimen.values)) {
		if key == p.key || strings.HasPrefix(key, p.key+".") {
			given = true
			add(key, otherValues(p.specimen.values[key])...)
		}
	}
	add(p.key, strings.Fields(p.field.Tag.Get("choices"))...)
	family := p.field.Tag.Get("names")
	for _, name := range p.specimen.namesOf(family) {
		add(p.key, strconv.Quote(name))
	}
	if given && p.field.Type.Kind() == reflect.Slice && family == "" {
		add(p.key, "[]")
	}
	if !given && family == "" {
		add(p.key, slices.DeleteFunc(slices.Clone(guesses), p.hasOtherType)...)
	}
	return settings, given
}

// hasOtherType spares the decoding of a whole experiment for a guess that cannot fit.
func (p place) hasOtherType(guess string) bool {
	value := p.field.Type
	if value.Kind() == reflect.Slice && !strings.HasPrefix(guess, "[") {
		value = value.Elem()
	}
	table := reflect.StructOf([]reflect.StructField{{Name: "V", Type: value}})
	_, err := toml.Decode("V="+guess, reflect.New(table).Interface())
	return err != nil
}

// namesOf lists the tables of a family, with those that a shorthand stands for.
func (s *specimen) namesOf(family string) (names []string) {
	expanded := *s.Description
	expanded.Description, _ = s.Expanded(1)
	for key := range expanded.Keys() {
		if parts := schema.SplitKey(key); parts[0] == family && len(parts) > 2 {
			names = append(names, parts[1])
		}
	}
	return distinctTexts(names)
}

var number = regexp.MustCompile(`\d+(\.\d+)?(e-?\d+)?`)

// otherValues changes each number of a TOML value in turn, from the last.
func otherValues(value string) (others []string) {
	if value == "true" || value == "false" {
		return []string{strconv.FormatBool(value == "false")}
	}
	for _, at := range slices.Backward(number.FindAllStringIndex(value, -1)) {
		x, _ := strconv.ParseFloat(value[at[0]:at[1]], 64)
		for _, other := range []float64{x + 1, x / 2, x + 0.25, 2 * x, x - 1} {
			others = append(others, value[:at[0]]+strconv.FormatFloat(other, 'f', -1, 64)+value[at[1]:])
		}
	}
	return others
}
