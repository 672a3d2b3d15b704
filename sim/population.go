package sim

import (
	"maps"
	"slices"

	"github.com/etasim/etasim/sim/tensor"
)

// maxThreads limits the segments that a population is cut into for threads.
const maxThreads = 64

// Population is a group of neurons of one model, or an input.
//
// It keeps only as many rows as it has distinct trials. It starts each trial
// with one, and forks when a projection first brings it more. Work that trials
// have in common is thus done once, without anyone asking for it.
type Population struct {
	*Component
	Neurons
	output
	Size int
	// Dale is set if each neuron's outgoing weights keep one sign. The first
	// Excitatory neurons then excite, and the others inhibit.
	Dale       bool
	Excitatory int
	// Drive is the total drive of the last update.
	Drive tensor.Matrix
	// Mask, if set while building, multiplies the drive value by value.
	Mask *tensor.Matrix
	Perturbations
	// Levels has the level of each of the model's Modulators, with a row for each trial.
	Levels map[string]*tensor.Matrix
	// Incoming lists the projections that end here.
	Incoming []*Projection
	// Fired counts spikes per neuron and update, if there are spikes.
	Fired *Meter

	updater
	// Threads share a batch by rows, and a large population in a lone trial by
	// segments of width neurons.
	segments, width int
	keepWhole       bool
	forking         []*tensor.Matrix
}

// NewPopulation adds a population.
func (e *Engine) NewPopulation(name string, size int, model NeuronModel) (*Population, error) {
	p := &Population{Component: e.Component("population", name), Size: size}
	Follow(p.Component, model)
	neurons, err := model.Build(p)
	if err != nil {
		return nil, err
	}
	p.init(neurons)
	if p.Spiking != nil {
		p.Fired = p.Meter("spikes", name)
	}
	p.updateItems = p.stepItems
	p.handler = p.Handle(Integrate, p.Updates(), p.update)
	return p, nil
}

// NewInput adds a population whose activity is clamped from outside, at most
// once in any period.
func (e *Engine) NewInput(name string, size int, period Tick) *Population {
	p := &Population{Component: e.Component("input", name), Size: size}
	p.init(Neurons{Period: period, Floor: 1e-8})
	return p
}

func (p *Population) init(neurons Neurons) {
	p.Neurons = neurons
	if p.Spiking == nil {
		p.WantActivity()
	}
	p.Signals = map[string]Signal{
		ActivitySignal: {Read: p.readActivity},
		DriveSignal:    {Read: p.readDrive},
	}
	maps.Copy(p.Signals, neurons.Signals)
	if p.Damping != nil {
		Value(p.Component, "damping", p.Damping, Working)
	}
	p.Keep(1)
	p.AddLoad(2 * p.Size)
	p.onSeal = append(p.onSeal, p.seal)
	p.OnStart(p.cut)
}

func (p *Population) readActivity(dst []float32, row int) { copy(dst, p.Latest().Activity.Row(row)) }

func (p *Population) readDrive(dst []float32, row int) {
	if p.Drive.Data == nil {
		clear(dst)
		return
	}
	copy(dst, p.Drive.Row(row))
}

// seal declares what depends on how others use the population.
func (p *Population) seal() {
	p.declareFrames()
	p.discountRelays()
	if !p.IsInput() && (p.Spiking == nil || p.IsDriven()) {
		p.Matrix("drive", &p.Drive, p.Size, OneTrial)
	}
}

// Segments returns how threads share the neurons: as so many segments of that
// width, of which the last may be narrower. It is known once the engine starts.
func (p *Population) Segments() (count, width int) { return p.segments, p.width }

// MaxSegments returns a bound on their number that is known while building.
func (p *Population) MaxSegments() int {
	least := roundUp(p.Size, tensor.MaxWidth) / tensor.MaxWidth
	if p.MaxRows > 1 {
		return least
	}
	return least + maxThreads
}

// KeepWhole asks for no more segments than the population's share of the work
// needs. Threads then rather take different populations. Call it while building.
func (p *Population) KeepWhole() { p.keepWhole = true }

// cut chooses the segments.
func (p *Population) cut() {
	threads := 1
	if !p.byRow() && p.Pool.Splits(p.load) {
		threads = min(p.Pool.Workers(), maxThreads)
	}
	if p.keepWhole {
		threads = roundUp(threads*p.cost, p.load) / p.load
	}
	wanted := roundUp(roundUp(p.Size, tensor.MaxWidth)/tensor.MaxWidth, threads)
	p.width = roundUp(roundUp(p.Size, wanted)/wanted, tensor.Line)
	p.segments = roundUp(p.Size, p.width) / p.width
	p.blocks = make([]paddedBlock, p.MaxRows*p.segments)
	p.allocateStaging()
}

// AddLoad adds to the estimate of an update's cost, in values touched per trial.
func (p *Population) AddLoad(cost int) {
	p.cost += cost
	p.load += cost
}

// relayDiscount divides the cost of a population that a [Relay] delivers to. One thread
// fills the relay, so sharing the update moves it between cores, and pays only for more work.
const relayDiscount = 4

func (p *Population) discountRelays() {
	relayed := func(from *Projection) bool { return from.Relay != nil }
	if p.MaxRows == 1 && slices.ContainsFunc(p.Incoming, relayed) {
		p.AddLoad(p.cost/relayDiscount - p.cost)
	}
}

// IsInput reports whether the population is clamped from outside.
func (p *Population) IsInput() bool { return p.Step == nil }

// IsDriven reports whether a projection of activity, a modulator or an injection acts on the population.
func (p *Population) IsDriven() bool {
	return len(p.drivers) > 0 || len(p.modulations) > 0 || p.Injected != nil
}

// Updates returns the ticks on which the population updates.
func (p *Population) Updates() Schedule { return Periods(0, p.Length, p.Period) }

// PerTrial declares a value for each neuron and trial, which forks with the population.
func (p *Population) PerTrial(name string, m *tensor.Matrix) {
	p.Matrix(name, m, p.Size, OneTrial)
	p.forking = append(p.forking, m)
}

// PerTrialAs is PerTrial for values that are saved in another form than memory
// has them. The two functions convert one value to that form, and back.
func (p *Population) PerTrialAs(name string, m *tensor.Matrix, toSaved, fromSaved func(float32) float32) {
	p.Stored(OneTrial).Matrix(name, m, p.Size, Unsaved)
	p.onClear(OneTrial, m.Clear)
	p.forking = append(p.forking, m)
	save := func(a *Arrays) {
		saved := Export[float32](a, name, m.Rows, m.Cols)
		for i, value := range m.Values() {
			saved[i] = toSaved(value)
		}
	}
	load := func(a *Arrays) {
		saved, found := Import[float32](a, name, AnyLength, m.Cols)
		if !found || !a.Check(name, len(saved) <= len(m.Data)) {
			return
		}
		m.Rows = len(saved) / m.Cols
		for i, value := range saved {
			m.Data[i] = fromSaved(value)
		}
	}
	p.Store(OneTrial, save, load)
}

// Receive adds a projection's Drive to those that the population sums.
func (p *Population) Receive(from *Projection) {
	p.Incoming = append(p.Incoming, from)
	p.drivers = append(p.drivers, from)
	p.AddLoad(p.Size)
}

// Drivers lists the projections whose drives the population sums.
func (p *Population) Drivers() []*Projection { return p.drivers }

// Clamp publishes new activity for an input, which takes effect in this very
// tick. Fill sets the matrix's rows.
func (p *Population) Clamp(rows int, fill func(*tensor.Matrix)) {
	f := p.publish(p.Now(), rows)
	fill(&f.Activity)
	for row := range rows {
		f.measure(row, p.Floor)
	}
}
