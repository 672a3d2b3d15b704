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

// checkpoint is all that a run needs to continue. It is stored as a gob, so the
// names of its fields, and of all that it holds, are part of [rundir.Format].
type checkpoint struct {
	Experiment    string // as TOML
	Kernel        string
	Data          [2]string // the hashes of the training and the test data
	BuildSeconds  float64
	Warnings      []string
	ProgressBytes int64
	Tasks         map[string]taskState
}

// taskState is a task's part of a checkpoint.
type taskState struct {
	Finished bool
	// State is nil before the first step, and once nothing can continue from it.
	State   *experiment.State
	Done    int64 // ticks or trials
	Seconds map[experiment.Phase]float64
	Rows    map[string]int64 // of each recording
	// Logged and Earlier are Done and the meters, at the last row of progress.csv.
	Logged  int64
	Earlier map[string]sim.Reading

	Accuracy map[experiment.Phase]float64
	Weights  string // their hash, at the end
	Probes   []verdict.Probe
	Tracked  []analysis.Tracked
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
