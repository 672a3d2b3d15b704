package sim

import "github.com/etasim/etasim/sim/tensor"

// NeuronModel describes a kind of neuron: a [neuron.NAME] table.
type NeuronModel interface {
	// Build declares the state of one population and returns its dynamics.
	Build(p *Population) (Neurons, error)
}

// Neurons are the dynamics of a population, and what they offer to others.
type Neurons struct {
	// Period is the number of ticks from one update to the next.
	Period Tick
	// Step updates one block and returns how many spikes it listed. It is called
	// for several blocks at once.
	Step func(*Block) int
	// Spiking is set for neurons that list spikes instead of setting an activity.
	Spiking *Spiking
	// Port is set for neurons that take spikes as pulses. It serves the
	// projections that name no receptor, and Ports those that name one.
	Port  *Port
	Ports map[string]*Port
	// Receptors are the names by which projections of activity can ask to be
	// told apart; see [Population.ReceptorDrive].
	Receptors []string
	// IgnoresDrive is set for a source that takes no projections.
	IgnoresDrive bool
	// IsCurrent is set for a source whose activity is a current in pA.
	IsCurrent bool
	// DrivePerPicoampere is the drive that a current of 1 pA amounts to, or zero
	// for neurons that know no currents.
	DrivePerPicoampere float64
	// NoDrive, if set, says why the neurons take spikes but no activity, and
	// NoActivity why they have nothing to send.
	NoDrive, NoActivity string
	// Modulators names the channels whose levels the neurons read; see [Population.Levels].
	Modulators []string
	// Random is set if a neuron's course differs between stimuli even when its
	// input does not.
	Random bool
	// Floor is added to the mean square before activity is divided by its root.
	Floor float32
	// Signals are what rules and recorders can read, besides the activity and the drive.
	Signals map[string]Signal
	// Damping is set if each update replaces that share of the activity. A task
	// may change it during a trial.
	Damping *float32
	// Warning, if set, returns what a reader of the results should know about
	// the run so far, or "".
	Warning func() string
}

// The signals that have a meaning for others.
const (
	ActivitySignal = "activity" // every population has it
	DriveSignal    = "drive"    // every population has it
	SlopeSignal    = "slope"    // the derivative of activity by drive
	VoltageSignal  = "voltage"  // the membrane potential
)

// Spiking describes a population's spikes. Its activity is their filtered
// train, x ← Decay·x + Jump·spikes, which the engine keeps if anything reads it.
type Spiking struct {
	Decay, Jump float32
	// Repeats is set if a neuron can fire more than once in an update.
	Repeats bool
	// Ceiling is the most spikes per update that a neuron can keep up, or zero
	// if there is no such limit.
	Ceiling float64
}

// Block is the work of updating the neurons [Lo, Hi) in one trial of a batch.
// Its slices cover just those neurons.
type Block struct {
	Row, Lo, Hi int
	// Drive is the sum over all projections that carry activity. For spiking
	// neurons without any, it is nil.
	Drive []float32
	// Neurons that do not spike set Activity. Previous is their last.
	Previous, Activity []float32
	// Spiking neurons put the numbers of those that fire in Spikes, ascending.
	// With Repeats, they also set Counts.
	Spikes []int32
	Counts []float32
	// Quiet is set if hardly any fired in the block before, as a hint for speed.
	Quiet      bool
	lastSpikes int
}

// Of returns the block's part of a matrix, or nil if that was never declared.
func (b *Block) Of(m *tensor.Matrix) []float32 {
	if m.Data == nil {
		return nil
	}
	return m.Row(b.Row)[b.Lo:b.Hi]
}

// Signal is a quantity with a value for each neuron and trial.
type Signal struct {
	Unit string
	// Read fills dst with the current values of a trial. It is called for
	// several trials at once.
	Read func(dst []float32, row int)
	// BeforeReset, if set, returns a Read that gives, until the tick of an update
	// ends, the values from before that update's resets. Call it while building.
	BeforeReset func() func(dst []float32, row int)
}
