package experiment

import (
	"errors"
	"fmt"
	"slices"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// protocol is the task that compares arms. It runs nothing itself: its parts
// are a trunk for each seed, and a branch for each seed and condition.
type protocol struct {
	// The labelled task without arms. It is never started, and serves to describe
	// the protocol and to build the parts.
	*labelled
	fork       int // the index of the stage at which the arms fork
	conditions []*Condition
}

// Condition is an arm, or one dose of an arm.
type Condition struct {
	Arm  string
	Dose Dose
	// Trials is the number of stimuli that it trains on after the fork.
	Trials int64

	description *Description
	bytes       int64
	stateBytes  int64
}

// Description returns the experiment as it is in this condition.
func (c *Condition) Description() *Description { return c.description }

// newProtocol builds every condition once, to find its mistakes.
func newProtocol(x *Experiment) (*protocol, error) {
	d := x.Description
	set, err := x.openData()
	if err != nil {
		return nil, err
	}
	c := course{heldOut: set.Test, recordsProbes: d.Protocol.RecordProbes == "all"}
	if d.Protocol.Split == "validation" {
		c.heldOut = set.Validation
	}
	if c.heldOut.Len() == 0 {
		return nil, sim.Refuse("protocol.split", "is \"validation\", but data.validation holds out no rows")
	}
	base, err := buildLabelled(x, set, c)
	if err != nil {
		return nil, err
	}
	p := &protocol{labelled: base, fork: max(0, slices.Index(d.stageNames(), d.Protocol.Fork))}
	if p.trainer.stages[p.fork].batches() == 0 {
		return nil, sim.Refuse("protocol.fork", "the stage at the fork has no batches")
	}

	var problems sim.Problems
	p.conditions = d.conditions()
	for _, condition := range p.conditions {
		blameArm(&problems, condition.Arm, p.planCondition(condition))
	}
	return p, problems.Err()
}

// conditions lists every arm, or each of its doses.
func (d *Description) conditions() (conditions []*Condition) {
	for _, name := range networks.Names(d.Arm) {
		doses := d.Arm[name].Doses
		if len(doses) == 0 {
			doses = []Dose{""}
		}
		for _, dose := range doses {
			conditions = append(conditions, &Condition{Arm: name, Dose: dose})
		}
	}
	return conditions
}

// conditionID tells a condition from the others in a file's name.
func (d *Description) conditionID(c *Condition) string {
	if c.Dose == "" {
		return c.Arm
	}
	return fmt.Sprint(c.Arm, ".", 1+slices.Index(d.Arm[c.Arm].Doses, c.Dose))
}

// blameArm notes an error, if any, as one problem of an arm's table.
func blameArm(problems *sim.Problems, arm string, err error) {
	if err != nil {
		problems.Add(schema.Key("arm", arm), "%s", oneLine(err))
	}
}

// sharedKeys must be the same in all arms.
var sharedKeys = []string{
	"seed", "data", "train", "stage", "protocol", "arm", "disruptions", "stimuli", "responses",
	"trial.negatives", "network.layers", "network.weights",
}

// settingsOf returns the settings that make a condition of a protocol's experiment.
func (d *Description) settingsOf(c *Condition) []string {
	arm := d.Arm[c.Arm]
	settings := slices.Concat(d.Protocol.Set, arm.Set)
	if c.Dose != "" {
		settings = append(settings, arm.Vary+"="+string(c.Dose))
	}
	return settings
}

func (p *protocol) planCondition(c *Condition) error {
	d := p.x.Description
	settings := d.settingsOf(c)
	for _, setting := range settings {
		if p.choosesTrials(settingKey(setting)) {
			continue
		}
		for _, shared := range sharedKeys {
			if isWithin(settingKey(setting), shared) {
				return fmt.Errorf("cannot set %s, which all arms share", shared)
			}
		}
	}
	var err error
	c.description, err = d.With(settings...)
	if err != nil {
		return err
	}
	c.description.Disruptions = append([]string{}, d.Arm[c.Arm].Disruptions...)

	branch, err := p.branch(d.Seed, c)
	if err != nil {
		return err
	}
	for _, s := range branch.trainer.stages[p.fork:] {
		c.Trials += s.trials(s.batches())
	}
	c.bytes = branch.networkBytes()
	c.stateBytes = branch.stateBytes()
	return p.checkFork(branch)
}

// choosesTrials reports whether a key gives its sequence or stimuli to a stage from the fork on.
func (p *protocol) choosesTrials(key string) bool {
	return slices.ContainsFunc(p.trainer.stages[p.fork:], func(s stage) bool {
		return isWithin(key, schema.Key("stage", s.name, "sequence"), schema.Key("stage", s.name, "stimuli"))
	})
}

// checkFork checks that a branch's network and disruptions fit the trunk's.
func (p *protocol) checkFork(branch *labelled) error {
	for _, before := range p.trainer.Projections {
		after := branch.trainer.Projection(before.Name)
		if after != nil && (after.Source.Size != before.Source.Size || after.Target.Size != before.Target.Size) {
			return fmt.Errorf("changes the shape of projection %q", before.Name)
		}
		if after != nil && before.Saved && !p.x.expanded.Projection[before.Name].WiredAs(branch.x.expanded.Projection[before.Name]) {
			return fmt.Errorf("changes the wiring of projection %q, whose weights come from the trunk", before.Name)
		}
	}
	d := branch.x.Description
	stagesRun := d.stageNames()[p.fork:]
	for _, name := range d.Disruptions {
		for _, stage := range d.Disruption[name].Stages {
			if !slices.Contains(stagesRun, stage) {
				return fmt.Errorf("disruption %q names the stage %q, which is not run after the fork", name, stage)
			}
		}
	}
	return nil
}

// trunk builds the task that trains one seed up to the fork, without
// disruptions, and ends with a test: the baseline.
func (p *protocol) trunk(seed int64) (*labelled, error) {
	trunk, err := p.variant(*p.x.Description, seed, p.course)
	if err != nil {
		return nil, err
	}
	trunk.trainer.stages = trunk.trainer.stages[:p.fork]
	return trunk, nil
}

// branch builds the task that takes one seed through a condition, once it has
// been given the state of its trunk.
func (p *protocol) branch(seed int64, c *Condition) (*labelled, error) {
	d := *c.description
	d.Network.Weights = "" // they come from the trunk
	probed := p.course
	probed.probes = d.Protocol.Probes
	probed.trunk = p.trainer.Network
	probed.firstStage = p.fork
	branch, err := p.variant(d, seed, probed)
	if err != nil {
		return nil, err
	}
	branch.trainer.ExpectWeights(p.trainer.Stored())
	return branch, nil
}

// opener returns a [Part]'s function Open.
func opener(build func() (*labelled, error)) func(*tensor.Pool, *State) (*Experiment, error) {
	return func(pool *tensor.Pool, saved *State) (*Experiment, error) {
		task, err := build()
		if err != nil {
			return nil, err
		}
		if saved != nil {
			task.x.Network.Expect(saved.Network)
		}
		return task.x, task.x.Start(pool)
	}
}

func (p *protocol) Parts() []*Part {
	d := p.x.Description
	var trunkTrials int64
	for _, s := range p.trainer.stages[:p.fork] {
		trunkTrials += s.trials(s.batches())
	}
	var trunks, branches []*Part
	for i := range int64(d.Protocol.Seeds) {
		seed := d.Seed + i
		trunk := &Part{
			ID:         fmt.Sprint("seed", seed),
			Seed:       seed,
			Total:      trunkTrials,
			Bytes:      p.networkBytes(),
			StateBytes: p.stateBytes(),
			Open:       opener(func() (*labelled, error) { return p.trunk(seed) }),
		}
		trunks = append(trunks, trunk)
		branches = append(branches, p.branchesOf(trunk)...)
	}
	principal := slices.IndexFunc(p.conditions, func(c *Condition) bool { return c.Arm == d.principalArm() })
	branches[principal].Principal = true // in the first seed
	return append(trunks, branches...)
}

func (p *protocol) branchesOf(trunk *Part) (branches []*Part) {
	for _, c := range p.conditions {
		branches = append(branches, &Part{
			ID:         trunk.ID + "." + p.x.Description.conditionID(c),
			Seed:       trunk.Seed,
			Total:      c.Trials,
			Bytes:      c.bytes,
			StateBytes: c.stateBytes,
			Condition:  c,
			Trunk:      trunk,
			Open:       opener(func() (*labelled, error) { return p.branch(trunk.Seed, c) }),
		})
	}
	return branches
}

// novelClasses returns those of the fork's stage that no earlier stage shows.
func (p *protocol) novelClasses() (novel []int) {
	earlier := p.trainer.stages[:p.fork]
	if len(earlier) == 0 {
		return nil
	}
	for _, class := range p.trainer.stages[p.fork].classes {
		shown := slices.ContainsFunc(earlier, func(s stage) bool { return slices.Contains(s.classes, class) })
		if !shown {
			novel = append(novel, class)
		}
	}
	return novel
}

func (p *protocol) vet() error {
	if err := p.labelled.vet(); err != nil {
		return err
	}
	novel := p.novelClasses()
	if len(novel) > 0 && p.heldOut.Only(novel).Len() == 0 {
		return sim.Refuse("protocol.split", "none of the %d %s rows has one of the novel classes %v, on which the arms are compared",
			p.heldOut.Len(), p.x.Description.Protocol.Split, novel)
	}
	return p.vetArms()
}

// vetArms refuses a setting or a disruption that cannot tell an arm from its
// trunk. A setting for all arms need only act in one.
func (p *protocol) vetArms() error {
	d := p.x.Description
	var problems sim.Problems
	inAll := newTally()
	for _, c := range p.conditions {
		branch, err := p.branch(d.Seed, c)
		if err != nil {
			return err
		}
		effects := branch.x.effects()
		for _, name := range d.Arm[c.Arm].Disruptions {
			key := schema.Key("disruption", name)
			effects = append(effects, effect{key: key, idle: branch.idle(key)})
		}
		own := newTally()
		for i, e := range effects {
			if i < len(d.Protocol.Set) {
				inAll.add(e)
			} else {
				own.add(e)
			}
		}
		blameArm(&problems, c.Arm, own.refusals())
		blameArm(&problems, c.Arm, branch.x.expanded.Vet(branch.x.Network))
		blameArm(&problems, c.Arm, branch.x.Network.CheckFork(p.x.Network))
	}
	if err := inAll.refusals(); err != nil {
		problems.Add("protocol.set", "%s", oneLine(err))
	}
	return problems.Err()
}

func (p *protocol) start(*tensor.Pool) error { return p.loadData() }

var errHasArms = errors.New("an experiment with arms runs through its Parts")

func (p *protocol) Step() (*Evaluation, error) { return nil, errHasArms }

// Save returns an empty state, since all of a protocol's is in its parts.
func (p *protocol) Save() *State { return new(State) }

func (p *protocol) Restore(*State) error { return errHasArms }

func (p *protocol) Observer() (*Observer, bool) { return nil, false }

func (p *protocol) Report() Report {
	d := p.x.Description
	r := p.labelled.Report()
	r.AccuracyColumn = "probe_accuracy"
	r.Lines = append(r.Lines, fmt.Sprintf("Protocol: %d seeds of %d arms and doses.", d.Protocol.Seeds, len(p.conditions)))
	r.Comparison = &Comparison{
		Conditions:   p.conditions,
		ForkStage:    p.trainer.stages[p.fork].name,
		NovelClasses: p.novelClasses(),
	}
	return r
}

// Bytes allows for the largest branch, and for the state of its trunk.
func (p *protocol) Bytes() int64 {
	var largest int64
	for _, c := range p.conditions {
		largest = max(largest, c.bytes)
	}
	return p.materials.bytes() + largest + p.stateBytes()
}
