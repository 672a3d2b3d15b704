package rundir

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/internal/format1"
	"github.com/etasim/etasim/internal/store"
)

// Format is the version of everything in a run folder.
const Format = store.Format

// The values of Summary.Status.
const (
	Running = "running"
	Stopped = "stopped"
	Done    = "done"
	Failed  = "failed"
)

// Summary is summary.json. Outside scripts read it, so its names never change.
type Summary struct {
	Format  int    `json:"format"`
	Status  string `json:"status"`
	Error   string `json:"error,omitempty"`
	Name    string `json:"name"`
	Version string `json:"version"`
	Seed    int64  `json:"seed"`
	Kernel  string `json:"kernel"`
	Workers int    `json:"workers"`
	// ExperimentSHA256 is the hash of experiment.toml as the run wrote it.
	ExperimentSHA256 string `json:"experiment_sha256,omitempty"`

	BuildSeconds float64 `json:"build_seconds"`
	*Training
	*Timed
	*verdict.Results
	// Contrasts are those of the responses to sequences.
	Contrasts     []*verdict.Finding    `json:"contrasts,omitempty"`
	WeightsSHA256 string                `json:"weights_sha256,omitempty"`
	Populations   map[string]Population `json:"populations,omitempty"`
	Warnings      []string              `json:"warnings,omitempty"`
}

// Timed is the part of a summary for a network that runs for a time.
type Timed struct {
	SimulatedSeconds float64 `json:"simulated_seconds"`
	RunSeconds       float64 `json:"run_seconds"`
	SynapticEvents   float64 `json:"synaptic_events"`
}

// Population describes a spiking population over the run, or over training.
type Population struct {
	Size   int     `json:"size"`
	Spikes float64 `json:"spikes"`
	RateHz float64 `json:"rate_hz"`
}

// Training is the part of a summary for labelled trials.
type Training struct {
	TrainSHA256        string   `json:"train_data_sha256"`
	TestSHA256         string   `json:"test_data_sha256"`
	ClassNames         []string `json:"class_names,omitempty"`
	Trials             int64    `json:"trials"`
	TrainSeconds       float64  `json:"train_seconds"`
	TestSeconds        float64  `json:"test_seconds"`
	AnalysisSeconds    float64  `json:"analysis_seconds"`
	ValidationAccuracy *float64 `json:"validation_accuracy,omitempty"`
	TestAccuracy       *float64 `json:"test_accuracy,omitempty"`
	TestRows           int      `json:"test_rows"`
	SpikesPerTrial     *float64 `json:"spikes_per_trial,omitempty"`
	EventsPerTrial     *float64 `json:"synaptic_events_per_trial,omitempty"`
	// Dynamics is there once the trained network has been analysed.
	Dynamics *analysis.Digest `json:"dynamics,omitempty"`
}

// WriteSummary replaces summary.json.
func (f *Folder) WriteSummary(s *Summary) error {
	return f.Write(SummaryFile, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(s)
	})
}

// ReadSummary reads summary.json.
func (f *Folder) ReadSummary() (*Summary, error) {
	text, err := robustio.ReadFile(f.File(SummaryFile))
	if err != nil {
		return nil, err
	}
	s := new(Summary)
	err = json.Unmarshal(text, s)
	if s.Format > Format {
		return nil, NewerFormatError{f.File(SummaryFile), s.Format}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.File(SummaryFile), err)
	}
	if s.Format == 1 && s.Results != nil {
		s.Warnings = append(s.Warnings, format1.VerdictWarning)
	}
	return s, nil
}
