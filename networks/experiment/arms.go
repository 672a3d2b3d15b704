package experiment

import (
	"slices"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/sim"
)

// MaxBranches limits the product of a protocol's seeds and arms.
const MaxBranches = 100_000

// Protocol is the [protocol] table. For each seed a trunk is trained up to the
// fork. Every arm then starts from that state, and sees the same stimuli with
// the same labels in the same order.
type Protocol struct {
	// The number of replicates, with seeds from the experiment's on.
	Seeds int `toml:"seeds" range:"[1,10000]"`
	// The stage at whose start the arms fork, and at whose end they are
	// compared. Default: the first.
	Fork string `toml:"fork" names:"stage" is:"optional"`
	// How often each stage from the fork on is probed, at equal distances.
	Probes int `toml:"probes" range:"[1,1000]"`
	// The rows on which it is probed. Tune on the validation rows.
	Split string `toml:"split" choices:"test validation"`
	// The probes that a recording with during = "test" covers: all, with the
	// columns stage and probe, or only the last one of the last stage.
	RecordProbes string `toml:"record_probes" choices:"all last"`
	// The arm that the others are compared with. Default: none, and no verdicts.
	Reference string `toml:"reference" names:"arm" is:"optional"`
	// Settings, as KEY=VALUE, that hold in every arm but not in the trunk.
	Set []string `toml:"set" is:"one-or-many"`
	// Also write the weights of each seed and arm where they are compared, into the folder arms.
	KeepWeights bool `toml:"keep_weights"`
	// How the seeds that each verdict needs are estimated.
	Power Power `toml:"power"`
}

// Power is the [protocol.power] table. Seeds are estimated for a recording of
// everything, and for each number of neurons with each number of trials.
type Power struct {
	// The chance with which a study is to reach a verdict.
	Target float64 `toml:"target" range:"[0.5,0.999]"`
	// The neurons that are recorded in each layer.
	Neurons []int `toml:"neurons" range:"[1,1000000]" is:"one-or-many"`
	// The trials that are recorded in each condition.
	Trials []int `toml:"trials" range:"[1,100000]" is:"one-or-many"`
}

// SetDefaults sets what a table may leave out.
func (p *Power) SetDefaults() { *p = Power{Target: 0.8, Neurons: []int{20}, Trials: []int{20}} }

// Validate checks the keys against one another.
func (p *Power) Validate() error {
	const most = 25
	if len(p.Neurons)*len(p.Trials) > most {
		return sim.Refuse("trials", "and neurons make %d combinations (want at most %d)", len(p.Neurons)*len(p.Trials), most)
	}
	if (len(p.Neurons) == 0) != (len(p.Trials) == 0) {
		return sim.Refuse("trials", "and neurons go together")
	}
	return nil
}

// SetDefaults sets what a table may leave out.
func (p *Protocol) SetDefaults() {
	*p = Protocol{Seeds: 5, Probes: 1, Split: "test", RecordProbes: "all", Power: *sim.Defaults[Power]()}
}

// Arm is an [arm.NAME] table: one condition of a protocol.
type Arm struct {
	// The [disruption.NAME] tables that apply, in order. Default: none.
	Disruptions []string `toml:"disruptions" names:"disruption" is:"one-or-many"`
	// Settings, as KEY=VALUE, that hold in this arm.
	Set []string `toml:"set" is:"one-or-many"`
	// Marks an arm whose outcome is known beforehand.
	Control bool `toml:"control"`
	// A key to set to each of the doses in turn. The arm then yields a
	// dose-response curve instead of a verdict.
	Vary string `toml:"vary"`
	// The values of that key.
	Doses []Dose `toml:"doses"`
}

// Dose is a number, or a quantity with its unit.
type Dose string

// UnmarshalText takes any text, which the varied key then checks.
func (d *Dose) UnmarshalText(text []byte) error {
	*d = Dose(text)
	return nil
}

// Validate checks the keys against one another.
func (a *Arm) Validate() error {
	if (a.Vary == "") != (len(a.Doses) == 0) {
		return sim.Refuse("doses", "and vary go together")
	}
	if len(distinct(a.Doses)) < len(a.Doses) || slices.Contains(a.Doses, "") {
		return sim.Refuse("doses", "has one twice, or an empty one")
	}
	return nil
}

// validateProtocol checks the tables that have to do with arms.
func (d *Description) validateProtocol(problems *sim.Problems) {
	if d.Duration == nil && (d.Protocol == nil) != (len(d.Arm) == 0) {
		problems.Add("protocol", "and [arm.NAME] tables go together")
	}
	if d.Protocol == nil || d.Train == nil || d.Trial == nil {
		return
	}
	conditions := 0
	for name, arm := range d.Arm {
		conditions += max(1, len(arm.Doses))
		if !fileName.MatchString(name) {
			problems.Add(schema.Key("arm", name), "names files, so use letters, digits, _ and -")
		}
	}
	p := d.Protocol
	switch {
	case conditions*p.Seeds > MaxBranches:
		problems.Add("protocol.seeds", "%d seeds of %d arms and doses are over the limit of %d", p.Seeds, conditions, MaxBranches)
	case p.Fork != "" && !slices.Contains(d.stageNames(), p.Fork):
		problems.Add("protocol.fork", "%q is not among train.stages", p.Fork)
	case p.Reference != "" && d.Arm[p.Reference].Vary != "":
		problems.Add("protocol.reference", "%q has doses", p.Reference)
	case d.Trial.Negatives == "hard":
		problems.Add("trial.negatives", `"hard" depends on the network, so arms would see different labels; use "uniform"`)
	case d.Disruptions != nil:
		problems.Add("disruptions", "belongs in each [arm.NAME] table")
	}
}
