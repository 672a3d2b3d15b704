package experiment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/sim"
)

// State is all that an experiment needs to continue from between two steps.
type State struct {
	Network *sim.Snapshot `json:"network"`
	Scoring *Evaluation   `json:"scoring"` // under way, or nil
	Tested  bool          `json:"tested"`
	// Inherited is the profile of the data that came with the starting weights,
	// if any did, as a NumPy archive.
	Inherited []byte `json:"inherited"`
}

// Continues returns an error unless d is the saved experiment, but for its
// length and for where its files are.
func (d *Description) Continues(saved *Description) error {
	a, b := d.essence(), saved.essence()
	for i, line := range append(a, "") {
		if other := append(b, "")[min(i, len(b))]; other != line {
			return fmt.Errorf("the experiment has changed: it has `%s` where the run had `%s`; "+
				"only its length can change, or with arms its number of seeds", line, other)
		}
	}
	if d.Protocol != nil && d.Protocol.Seeds < saved.Protocol.Seeds {
		return fmt.Errorf("protocol.seeds can only grow from %d", saved.Protocol.Seeds)
	}
	return nil
}

// essence returns the keys that must stay, with their values.
func (d *Description) essence() (lines []string) {
	free := []string{"duration", "data.path", "data.test_path", "network.weights", "protocol.seeds"}
	if d.Protocol == nil && d.Train != nil {
		stages := d.stageNames()
		free = append(free, schema.Key("stage", stages[len(stages)-1], "epochs"))
		if len(stages) == 1 {
			free = append(free, "train.epochs")
		}
	}
	for key, value := range d.Keys() {
		// A file that has moved is known again by its hash.
		moved := isWithin(key, "stimuli", "sequence") && (strings.HasSuffix(key, ".path") || strings.HasSuffix(key, ".test_path"))
		if !moved && !slices.Contains(free, key) {
			lines = append(lines, key+" = "+value)
		}
	}
	return lines
}
