package experiment

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/sequences"
	"github.com/etasim/etasim/sim"
)

// Stimuli is a [stimuli.NAME] table: more data, for a stage or a sequence. It has
// the kinds of [data], and gets that table's features, classes and scaling. Stages
// use all its training rows. Probes use its test rows, or if it has none, the same.
type Stimuli struct {
	data.Source
}

// materials are the stimuli and the sequences of an experiment. Each is read once,
// when it is first planned with, and serves all seeds and arms. A protocol plans
// every arm before any runs, so while they run nothing here changes.
type materials struct {
	data *data.Set

	stimuli map[string]*data.Set
	// trained names the stimuli that a stage trains on.
	trained map[string]bool
	// plans are keyed by their table as TOML, since arms may change it.
	plans map[string]*sequences.Plan
	// files names the tables that have read one, for a message.
	files map[string]bool

	profiling sync.Once
	combined  *data.Profile
}

func newMaterials(set *data.Set) *materials {
	return &materials{data: set, stimuli: map[string]*data.Set{}, trained: map[string]bool{}, plans: map[string]*sequences.Plan{}, files: map[string]bool{}}
}

// use is what rows of a set are wanted for.
type use uint8

const (
	forTraining use = iota
	forProbes
)

// rows returns those of a [stimuli.NAME] table, or without a name of [data].
func (m *materials) rows(d *Description, name string, purpose use) (data.Split, error) {
	set, err := m.set(d, name)
	switch {
	case err != nil:
		return data.Split{}, err
	case purpose == forProbes && name == "" && d.Protocol != nil && d.Protocol.Split == "validation":
		return set.Validation, nil
	case purpose == forProbes:
		return set.Test, nil
	}
	if name != "" && !m.trained[name] {
		m.trained[name] = true
	}
	return set.Train, nil
}

func (m *materials) set(d *Description, name string) (*data.Set, error) {
	if name == "" {
		return m.data, nil
	}
	if m.stimuli[name] == nil {
		set, err := m.data.OpenBeside(d.Stimuli[name].Source)
		if err != nil {
			return nil, under(schema.Key("stimuli", name), err)
		}
		if err := checkLastSpike(schema.Key("stimuli", name), set, d.trialTiming()); err != nil {
			return nil, err
		}
		m.stimuli[name] = set
		m.files["the file of "+schema.Key("stimuli", name)] = true
	}
	return m.stimuli[name], nil
}

func (m *materials) plan(name string, table *sequences.Sequence) (*sequences.Plan, error) {
	text := schema.Encode(table)
	if m.plans[text] == nil {
		plan, err := table.Plan(sequences.Classes{Count: m.data.Classes, Find: m.data.ClassFinder()})
		if err != nil {
			return nil, err
		}
		m.plans[text] = plan
		if plan.SHA256 != nil {
			m.files["the file of "+schema.Key("sequence", name)] = true
		}
	}
	return m.plans[text], nil
}

func (m *materials) hasSequences() bool { return len(m.plans) > 0 }

func (m *materials) load() error {
	var problems sim.Problems
	for _, name := range networks.Names(m.stimuli) {
		problems.Include(schema.Key("stimuli", name), m.stimuli[name].Load())
	}
	return problems.Err()
}

// checkUnseen refuses stimuli through which a held-out row would be trained on.
func (m *materials) checkUnseen() error {
	var problems sim.Problems
	for _, name := range networks.Names(m.trained) {
		problems.Include(schema.Key("stimuli", name), m.data.CheckApart(m.stimuli[name]))
	}
	return problems.Err()
}

// profile returns that of a network that has been trained.
func (m *materials) profile() *data.Profile {
	m.profiling.Do(func() {
		m.combined = m.data.Profile(true)
		for _, name := range networks.Names(m.trained) {
			m.combined = m.combined.With(m.stimuli[name])
		}
	})
	return m.combined
}

func (m *materials) bytes() int64 {
	total := m.data.Bytes()
	for _, set := range m.stimuli {
		total += set.Bytes()
	}
	return total
}

// hashWith extends the hash of the data to all other files that trials come from.
func (m *materials) hashWith(dataHash string) string {
	var others []string
	for _, set := range m.stimuli {
		train, test := set.Hashes()
		others = append(others, train+test)
	}
	for _, plan := range m.plans {
		if plan.SHA256 != nil {
			others = append(others, hex.EncodeToString(plan.SHA256))
		}
	}
	if dataHash == "" || len(others) == 0 {
		return dataHash
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, dataHash, distinct(others))))
}
