package experiment

import (
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// Task is a way to drive a network: for a time, through labelled trials, or
// through the arms of a protocol. Each kind is a type of its own, and callers
// never need to know which one they have.
type Task interface {
	// Phase returns what the next step will do.
	Phase() Phase
	// Step runs one batch, or a few ticks. If that completes an evaluation, it
	// returns it.
	Step() (*Evaluation, error)
	// Status says how far the task has come. It does not allocate.
	Status() Status
	// Position says the same as text, for a row of a log.
	Position() []Coordinate
	// Report describes the task for a summary.
	Report() Report
	// Parts lists the experiments that carry the task out, each after the one
	// from which it forks.
	Parts() []*Part
	// Observer returns a copy of the network as it is now, which can be shown
	// labelled stimuli. It reports false if the task has no such network.
	Observer() (*Observer, bool)
	// Bytes estimates the memory without which no part can run.
	Bytes() int64

	// Save returns a copy of the task's state.
	Save() *State
	// Restore sets a started task to a saved state. The task may be longer than
	// the one that was saved, and then goes on from its end.
	Restore(*State) error

	// idle says why a dotted key can change no result, or returns nil if it can.
	idle(key string) *idleness
	// profile returns what the network must keep of its data, or nil.
	profile() *data.Profile
	// vet refuses what could run, but would mislead. A run that has begun is
	// not vetted again, so that a stricter etasim can still finish it.
	vet() error
	// start loads and allocates whatever the steps need.
	start(*tensor.Pool) error
}

// Phase is what a task is doing.
type Phase string

// The phases.
const (
	Simulating Phase = "simulating"
	Training   Phase = "training"
	Validating Phase = "validating"
	Probing    Phase = "probing"
	Testing    Phase = "testing"
	Finished   Phase = "finished"
)

// Evaluation is a score of the weights at some point of training.
type Evaluation struct {
	Phase Phase `json:"phase"` // Validating, Probing or Testing
	// Layers names the populations whose surprise chose the labels, in the
	// order of the score's columns.
	Layers []string `json:"-"`
	*Score `json:"score"`
	// Playback has the responses to the sequences of [responses], at a probe or a test.
	Playback *Playback `json:"-"`
	// Endpoint is set for a test, and for the probe at which arms are compared.
	Endpoint bool `json:"-"`
}

// Unit is what a task counts its progress in.
type Unit string

// The units.
const (
	Ticks  Unit = "ticks"
	Trials Unit = "trials"
)

// Status is how far a task has come. What does not apply to a task is zero.
type Status struct {
	// Done and Total are in the [Unit] of the task's report.
	Done, Total int64
	// Trials counts the stimuli that have been trained on.
	Trials int64
	// Simulated is the time for which the network has run, without evaluations.
	Simulated sim.Tick
	// Stage is the stage of the last batch, and Epochs the passes over its data.
	Stage  string
	Epochs float64
	// Scored and ToScore count the stimuli of the evaluation that is under way or next.
	Scored, ToScore int64
}

// Coordinate is one cell of a task's position, such as its time or its epoch.
type Coordinate struct{ Name, Text string }

// Report is what a task says of itself. A section that it has nothing to say
// about is nil.
type Report struct {
	Unit Unit
	// AccuracyColumn names the accuracy of evaluations in a log, if there are any.
	AccuracyColumn string
	// Lines describe the size of the task in sentences.
	Lines []string
	// Warnings are what a reader of the results should know. Each completes "the run ...".
	Warnings []string

	Clock      *ClockReport
	Data       *DataReport
	Comparison *Comparison
}

// ClockReport describes a network that runs without a break.
type ClockReport struct{ SimulatedSeconds float64 }

// DataReport describes the stimuli. The hashes are known once the task has started.
type DataReport struct {
	TrainSHA256, TestSHA256 string
	ClassNames              []string // or nil
	// OtherFiles names the tables of stimuli and sequences that TrainSHA256 covers too.
	OtherFiles []string
	TestRows   int
	// Bytes is the memory that the data takes. All parts share it.
	Bytes int64
}

// Comparison describes the arms of a protocol.
type Comparison struct {
	Conditions []*Condition
	// ForkStage is the stage at whose end the arms are compared.
	ForkStage string
	// NovelClasses are those of that stage which no earlier stage shows.
	// Without earlier stages there are none.
	NovelClasses []int
}

// Part is an experiment that can run beside others: the whole of a plain run,
// or one trunk or arm of a protocol.
type Part struct {
	// ID tells the part from the others in a file's name. It is empty for the whole.
	ID   string
	Seed int64
	// Total is what the part adds to the progress of the run.
	Total int64
	// Bytes is the memory that its networks take while it runs.
	Bytes int64
	// StateBytes is that of a copy of its state.
	StateBytes int64
	// Condition is the part's arm and dose, or nil.
	Condition *Condition
	// Trunk is the part whose final state this one must [Experiment.Fork] from, or nil.
	Trunk *Part
	// Principal is set for the one part whose weights stand for the run.
	Principal bool
	// Open returns the part's experiment, started. The experiment that listed
	// the part must have been started. If the caller will restore a state, it
	// passes that, and no weights are drawn in vain.
	Open func(*tensor.Pool, *State) (*Experiment, error)
}

// whole returns the one part of an experiment that runs by itself.
func whole(x *Experiment, bytes, stateBytes int64) []*Part {
	return []*Part{{
		Seed:       x.Description.Seed,
		Total:      x.Status().Total,
		Bytes:      bytes,
		StateBytes: stateBytes,
		Principal:  true,
		Open:       func(*tensor.Pool, *State) (*Experiment, error) { return x, nil },
	}}
}
