package runner

import (
	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/responses"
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
	Courses []analysis.Course  `json:"courses"`
	Claims  []analysis.Claim   `json:"claims"`

	Responses responses.Tables `json:"responses"`
	Spreads   []verdict.Spread `json:"spreads"`
}
