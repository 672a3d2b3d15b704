package experiment

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
)

// check returns the known problems and all others that show without building.
func (d *Description) check(known sim.Problems) error {
	expanded, clashes := d.Expanded(1)
	names := d.tableNames(&expanded)
	if d.Data != nil {
		names["population"] = append(names["population"], networks.Image, networks.Label, networks.Mismatch, networks.Truth)
	}
	names["population"] = append(names["population"], networks.Names(d.Input)...)
	problems := schema.Check(d, schema.Context{Dt: d.Dt, Known: append(known, clashes...), Names: names})
	return d.origin.Locate(problems.Err())
}

// tableNames lists the tables of each family, given the description's network
// with or without the tables that its shorthand stands for.
func (d *Description) tableNames(network *networks.Description) map[string][]string {
	return map[string][]string{
		"population": networks.Names(network.Population),
		"projection": networks.Names(network.Projection),
		"neuron":     networks.Names(network.Neuron),
		"modulator":  networks.Names(network.Modulator),
		"plasticity": networks.Names(network.Plasticity),
		"disruption": networks.Names(network.Disruption),
		"input":      networks.Names(d.Input),
		"output":     networks.Names(d.Output),
		"stimuli":    networks.Names(d.Stimuli),
		"sequence":   networks.Names(d.Sequence),
		"stage":      networks.Names(d.Stage),
		"arm":        networks.Names(d.Arm),
	}
}

// Validate checks that the tables belong together.
func (d *Description) Validate() error {
	var problems sim.Problems
	expanded, _ := d.Expanded(1)
	if len(expanded.Population) == 0 {
		problems.Add("population", "is missing; give [population.NAME] tables, or a [network] with a kind")
	}
	if d.Duration != nil {
		d.validateTimed(&problems)
	} else {
		d.validateLabelled(&problems)
	}
	if d.Analysis.LinearProbe && (d.Trial == nil || d.Trial.Presentation == 0 || d.Protocol != nil) {
		problems.Add("analysis.probe", "needs trials with a presentation, and no arms")
	}
	if d.Analysis.Track && d.Protocol == nil {
		problems.Add("analysis.track", "needs a [protocol], at whose probes it measures")
	}
	d.validateProtocol(&problems)
	for name := range d.Record {
		if !fileName.MatchString(name) || ownTables.MatchString(name) {
			problems.Add(schema.Key("record", name), "names a file, so use letters, digits, _ and -, and not test, probes, endpoints or analysis_…")
		}
	}
	return problems.Err()
}

// trialTables says which of the tables that labelled trials need are given.
func (d *Description) trialTables() map[string]bool {
	return map[string]bool{"data": d.Data != nil, "trial": d.Trial != nil, "train": d.Train != nil}
}

func (d *Description) validateTimed(problems *sim.Problems) {
	for key, given := range d.trialTables() {
		if given {
			problems.Add(key, "does not go with a duration: a network runs either for a time, or on labelled trials")
		}
	}
	if _, custom := d.Network.Shorthand.(*networks.Custom); !custom {
		problems.Add("network.kind", "needs labelled trials, not a duration")
	}
	if d.Stage != nil || d.Protocol != nil || len(d.Arm) > 0 {
		problems.Add("duration", "does not go with stages, arms or a protocol, which need labelled trials; to compare conditions, use a [sweep]")
	}
	if len(d.Sequence)+len(d.Stimuli) > 0 {
		problems.Add("duration", "does not go with sequences or stimuli, which need labelled trials")
	}
	for name, recorder := range d.Record {
		if recorder.During != "train" || recorder.Every != 1 {
			problems.Add(schema.Key("record", name), "has during or every, which apply to labelled trials only")
		}
	}
}

func (d *Description) validateLabelled(problems *sim.Problems) {
	for key, given := range d.trialTables() {
		if !given {
			problems.Add(key, "is missing; give [data], [trial] and [train], or else a duration")
		}
	}
	if len(d.Input)+len(d.Output) > 0 {
		problems.Add("duration", "is missing; [input] and [output] are for a network that is stepped, not one on labelled trials")
	}
	if d.Train != nil && len(d.Stage) > 1 && len(d.Train.Stages) == 0 {
		problems.Add("train.stages", "is missing; list the stages in their order")
	}
	for name, recorder := range d.Record {
		if recorder.During == "sequences" && !d.PlaysSequences() {
			problems.Add(schema.Key("record", name, "during"), "is \"sequences\", but responses.sequences lists none to play")
		}
	}
	for name := range d.Stage {
		if !fileName.MatchString(name) {
			problems.Add(schema.Key("stage", name), "goes into tables, so use letters, digits, _ and -")
		}
	}
}

var (
	fileName = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]{0,79}$`)
	// ownTables are the tables that a run writes by itself.
	ownTables = regexp.MustCompile(`(?i)^(test|probes|endpoints|analysis_.*)$`)
)

// vetNames refuses a name that tables, figures and metrics cannot show.
func (d *Description) vetNames() error {
	var problems sim.Problems
	vet := func(key, name string) {
		if strings.ContainsFunc(name, unicode.IsControl) {
			problems.Add(key, "%q has a line break or another control character, which tables and figures cannot show", name)
		}
	}
	vet("name", d.Name)
	for family, names := range d.tableNames(&d.Description) {
		for _, name := range names {
			vet(schema.Key(family, name), name)
		}
	}
	return problems.Err()
}
