package experiment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/lesions"
	"github.com/etasim/etasim/modulators"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/recorders"
)

// idleness says why a key can change no result.
type idleness struct {
	reason string
	// standsReady is set if the key waits for a switch that the user has left off,
	// as a table does that nothing names. Otherwise something overrides it.
	standsReady bool
}

func standsReady(reason string) *idleness { return &idleness{reason: reason, standsReady: true} }

// usage is what a task does with its network, from which follows which of the
// network's keys can act.
type usage struct {
	network *networks.Description // expanded
	// learns is set if any step can change a weight.
	learns bool
	// trains is set if there are steps besides tests and probes.
	trains bool
	// recorders are those that get rows.
	recorders []*recorders.Recorder
	// given lists the projections that take their weights from elsewhere, and giver says from where.
	given []string
	giver string
}

// usage begins to describe a task that has yet to say whether it learns and what it records.
func (x *Experiment) usage() usage {
	return usage{network: &x.expanded, given: x.loaded, giver: "network.weights"}
}

// usedTables returns the keys, in lower case, of the neuron, plasticity,
// modulator and disruption tables that bear on a result.
func (u usage) usedTables() map[string]bool {
	used := map[string]bool{}
	use := func(keys ...string) {
		for _, key := range keys {
			used[strings.ToLower(key)] = true
		}
	}
	isUsed := func(family, name string) bool { return used[strings.ToLower(schema.Key(family, name))] }

	n := u.network
	use(schema.References(n.Population)...)
	if u.learns {
		use(schema.References(n.Projection)...)
	}
	for _, recorder := range u.recorders {
		use(schema.References(recorder)...)
	}
	for name, model := range n.Neuron {
		if isUsed("neuron", name) {
			use(schema.References(model)...)
		}
	}
	for name, rule := range n.Plasticity {
		if isUsed("plasticity", name) {
			use(schema.References(rule)...)
		}
	}
	for name, modulator := range n.Modulator {
		if len(modulator.Gain)+len(modulator.Excitability) > 0 {
			use(schema.Key("modulator", name))
		}
	}
	for name, disruption := range n.Disruption {
		applies := n.Disruptions == nil || slices.Contains(n.Disruptions, name)
		acts := isUsed("modulator", disruption.Modulator) || actsInProbes(disruption) || disruption.IsOnCircuit() && u.trains
		if applies && acts {
			use(schema.Key("disruption", name))
		}
	}
	return used
}

func actsInProbes(d *modulators.Disruption) bool {
	effect, ok := d.Effect.(lesions.Effect)
	return ok && effect.During() != "training"
}

// The keys of a projection that matter only at its start, and only while it learns.
var (
	startingKeys = []string{"weight", "deviation", "distribution", "per_fan_in", "out_of_bounds"}
	learningKeys = []string{"plasticity", "rate_factor"}
	boundingKeys = []string{"min", "max", "sign"} // at both times
)

// idle says why a key of the network's tables can change no result, or returns nil.
func (u usage) idle(key string) *idleness {
	parts := schema.SplitKey(strings.ToLower(key))
	if len(parts) < 2 {
		return nil
	}
	table := schema.Key(parts[:2]...)
	switch parts[0] {
	case "neuron", "plasticity", "modulator", "disruption":
		if u.usedTables()[table] {
			return unmet(u.network, key)
		}
		if parts[0] != "neuron" && !u.learns {
			return standsReady("nothing learns here, and nothing else uses [" + table + "]")
		}
		return standsReady("nothing uses [" + table + "]")
	case "projection":
		name, known := schema.Match(parts[1], networks.Names(u.network.Projection))
		if known && len(parts) > 2 {
			return u.idleInProjection(name, parts[2])
		}
	}
	return nil
}

// unmet says if a key waits for another of its table, as a time constant does for its mechanism.
func unmet(network *networks.Description, key string) *idleness {
	reason := schema.Unmet(network, key)
	if reason == "" {
		return nil
	}
	return standsReady(reason)
}

func (u usage) idleInProjection(name, key string) *idleness {
	given := slices.Contains(u.given, name)
	plastic := u.network.Projection[name].Plasticity != ""
	switch {
	case given && slices.Contains(startingKeys, key):
		return &idleness{reason: fmt.Sprintf("it sets starting weights, and %q takes its weights from %s. "+
			"To weaken or cut a trained projection, add a [disruption.NAME] table with kind = \"lesion\"", name, u.giver)}
	case !u.learns && (slices.Contains(learningKeys, key) || given && slices.Contains(boundingKeys, key)):
		return standsReady("nothing learns here")
	case key == "out_of_bounds" && !u.network.Projection[name].CanDrawOutOfBounds():
		return standsReady("no weight can be drawn out of bounds without a deviation, and a min, a max or a sign")
	case key == "rate_factor" && !plastic:
		return standsReady("[" + schema.Key("projection", name) + "] has no plasticity")
	}
	return nil
}

func (t *timed) idle(key string) *idleness {
	if isWithin(key, "analysis") {
		return standsReady("only labelled trials are analysed")
	}
	u := t.x.usage()
	u.learns = true
	for _, recorder := range t.x.Description.Record {
		u.recorders = append(u.recorders, recorder)
	}
	return u.idle(key)
}

func (l *labelled) idle(key string) *idleness {
	d := l.x.Description
	u := l.x.usage()
	if l.trunk != nil {
		u.given = l.trunk.Stored()
		u.giver = "the trunk"
	}
	trains := false
	for _, s := range l.trainer.stages[l.firstStage:] {
		trains = trains || s.batches() > 0
		u.learns = u.learns || s.batches() > 0 && s.Plasticity
	}
	u.trains = trains
	for name, recorder := range d.Record {
		if trains || recorder.During != "train" {
			u.recorders = append(u.recorders, recorder)
		} else if isWithin(key, schema.Key("record", name)) {
			return standsReady(`nothing is trained here; to record the test, set during = "test"`)
		}
	}
	for name := range d.Stage {
		if !slices.Contains(d.stageNames(), name) && isWithin(key, schema.Key("stage", name)) {
			return standsReady("train.stages does not list " + name)
		}
	}
	if isWithin(key, "sequence", "stimuli") && !isWithin(key, l.shownTables()...) {
		return standsReady("neither a stage that runs here nor responses.sequences uses its table")
	}
	inArm := l.trunk != nil
	takesEpochs := func(s stage) bool { return s.Epochs == nil }
	switch {
	case inArm && (isWithin(key, "name", "sweep") || isWithin(key, "analysis") && !d.Analysis.Track):
		return standsReady("an arm does not read it")
	case isWithin(key, "train.epochs") && !slices.ContainsFunc(l.trainer.stages, takesEpochs):
		return &idleness{reason: "every stage has epochs of its own; set those, as in " + schema.Key("stage", d.stageNames()[0], "epochs")}
	case isWithin(key, "train.batch", "train.dropout", "trial.negatives", "data.shuffle") && !trains:
		return standsReady("nothing is trained here")
	case isWithin(key, "data.normalize", "data.per_feature") && !l.trainer.image.IsInput():
		return &idleness{reason: "spike events are not scaled; data.unit_rate sets the activity that they stand for"}
	case isWithin(key, "train.validate_every") && (!trains || !l.validates):
		return standsReady("nothing is validated here")
	}
	return u.idle(key)
}

// shownTables returns the keys of the sequences and stimuli that the task shows.
func (l *labelled) shownTables() []string {
	d := l.x.Description
	keys := []string{}
	for _, s := range l.trainer.stages[l.firstStage:] {
		if s.batches() > 0 {
			keys = append(keys, schema.References(s.Stage)...)
		}
	}
	keys = append(keys, schema.References(d.Responses)...)
	for name, sequence := range d.Sequence {
		if slices.Contains(keys, schema.Key("sequence", name)) {
			keys = append(keys, schema.References(sequence)...)
		}
	}
	return keys
}

// idle passes a key that acts in the trunk or in any arm.
func (p *protocol) idle(key string) *idleness {
	idle := p.labelled.idle(key)
	for _, c := range p.conditions {
		if idle == nil {
			break
		}
		branch, err := p.branch(p.x.Description.Seed, c)
		if err != nil || branch.idle(key) == nil {
			return nil
		}
	}
	return idle
}
