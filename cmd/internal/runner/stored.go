package runner

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

// checkpoint is all that a run needs to continue. The stored names of its
// fields, and of all that it holds, are part of [rundir.Format].
type checkpoint struct {
	// Experiment is the description, as TOML.
	Experiment string `json:"experiment"`
	// Kernel is the one that the run began with.
	Kernel string `json:"kernel"`
	// Data has the hashes of the training and the test data.
	Data         [2]string `json:"data"`
	BuildSeconds float64   `json:"build_seconds"`
	Warnings     []string  `json:"warnings"`
	// Progress is the content of progress.csv.
	Progress []byte `json:"progress"`
	// Tasks has the parts, by their ID.
	Tasks map[string]taskState `json:"tasks"`

	ProgressBytes int64 `json:"-"` // in format 1, in place of Progress
}

// taskState is what a checkpoint holds of one part.
type taskState struct {
	// Finished is also set for a part that has failed.
	Finished bool     `json:"finished"`
	Failure  string   `json:"failure"`
	Warnings []string `json:"warnings"`
	// State is nil before the first step, and once nothing needs it any more.
	State *experiment.State `json:"state"`
	// Done counts ticks or trials.
	Done    int64                        `json:"done"`
	Seconds map[experiment.Phase]float64 `json:"seconds"`
	// Rows has the length of each recording.
	Rows map[string]int64 `json:"rows"`
	// Logged and Earlier are Done and the meters, at the last row of progress.csv.
	Logged  int64                  `json:"logged"`
	Earlier map[string]sim.Reading `json:"earlier"`

	Accuracy map[experiment.Phase]float64 `json:"accuracy"`
	// Weights is the hash of those last written to the folder.
	Weights string             `json:"weights_sha256"`
	Probes  []verdict.Probe    `json:"probes"`
	Tracked []analysis.Tracked `json:"tracked"`
}

// largeVariable follows the checkpoint as a gob of its own, since a gob is put
// together in memory before it is written.
type largeVariable struct {
	Task, Name string
	Bytes      []byte
}

// large is the size from which a variable is stored so.
const large = 1 << 16

// encode leaves the states alone, which tasks may share. It spends the map of tasks.
func (c *checkpoint) encode(e *gob.Encoder) error {
	var rest []largeVariable
	for id, task := range c.Tasks {
		if task.State == nil {
			continue
		}
		state, network := *task.State, *task.State.Network
		network.Variables = map[string][]byte{}
		for name, bytes := range state.Network.Variables {
			if len(bytes) >= large {
				rest, bytes = append(rest, largeVariable{id, name, bytes}), nil
			}
			network.Variables[name] = bytes
		}
		state.Network, task.State = &network, &state
		c.Tasks[id] = task
	}
	err := e.Encode(c)
	for i := 0; i < len(rest) && err == nil; i++ {
		err = e.Encode(rest[i])
	}
	return err
}

func (c *checkpoint) decode(d *gob.Decoder) error {
	*c = checkpoint{}
	if err := d.Decode(c); err != nil {
		return err
	}
	for {
		var v largeVariable
		switch err := d.Decode(&v); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case c.Tasks[v.Task].State == nil:
			return fmt.Errorf("holds %q for a task without state", v.Name)
		}
		c.Tasks[v.Task].State.Network.Variables[v.Name] = v.Bytes
	}
}
