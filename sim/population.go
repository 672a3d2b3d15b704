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
	// Threads share a batch by rows, and a large population in a lone trial by
	// Segments of Width neurons. Both are set when the engine starts.
	Segments, Width int
	// Drive is the total drive of the last update.
	Drive tensor.Matrix
	// Mask, if set while building, multiplies the drive value by value.
	Mask *tensor.Matrix
	// Incoming lists the projections that end here.
	Incoming []*Projection
	// Fired counts spikes per neuron and update, if there are spikes.
	Fired *Meter

	updater
	perTrial []*tensor.Matrix
}

// NewPopulation adds a population.
func (e *Engine) NewPopulation(name string, size int, model NeuronModel) (*Population, error) {
	p := &Population{Component: e.Component("population", name), Size: size}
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
	p.Neurons, p.active = neurons, p.active || neurons.Spiking == nil
	p.Signals = map[string]Signal{
		"activity": {Read: func(dst []float32, row int) { copy(dst, p.Latest().Activity.Row(row)) }},
		"drive": {Read: func(dst []float32, row int) {
			if clear(dst); p.Drive.Data != nil {
				copy(dst, p.Drive.Row(row))
			}
		}},
	}
	maps.Copy(p.Signals, neurons.Signals)
	for _, name := range slices.Sorted(maps.Keys(p.Parameters)) {
		Value(p.Component, name, p.Parameters[name], Working)
	}
	p.Keep(1)
	p.AddLoad(2 * p.Size)
	p.onSeal = append(p.onSeal, p.seal)
	p.OnStart(p.cut)
}

// seal declares what depends on how others use the population.
func (p *Population) seal() {
	p.declareFrames()
	if !p.IsInput() && (p.Spiking == nil || len(p.drivers) > 0 || len(p.modulations) > 0) {
		p.Matrix("drive", &p.Drive, p.Size, OneTrial)
	}
}

// MaxSegments returns a bound on Segments that is known while building.
func (p *Population) MaxSegments() int {
	least := (p.Size + tensor.MaxWidth - 1) / tensor.MaxWidth
	if p.MaxRows > 1 {
		return least
	}
	return least + maxThreads
}

// cut chooses the segments.
func (p *Population) cut() {
	threads := 1
	if p.MaxRows == 1 && !p.active && p.Pool.Splits(p.load) {
		threads = min(p.Pool.Workers(), maxThreads)
	}
	roundUp := func(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
	segments := roundUp(roundUp(p.Size, tensor.MaxWidth)/tensor.MaxWidth, threads)
	p.Width = roundUp(roundUp(p.Size, segments)/segments, tensor.Line)
	p.Segments = roundUp(p.Size, p.Width) / p.Width
	p.blocks = make([]paddedBlock, p.MaxRows*p.Segments)
	p.stage()
}

// AddLoad adds to the estimate of an update's cost, in values touched per trial.
func (p *Population) AddLoad(cost int) {
	p.cost += cost
	p.load += cost
}

// IsInput reports whether the population is clamped from outside.
func (p *Population) IsInput() bool { return p.Step == nil }

// Updates returns the ticks on which the population updates.
func (p *Population) Updates() Schedule { return Periods(0, p.Length, p.Period) }

// PerTrial declares a value for each neuron and trial, which forks with the population.
func (p *Population) PerTrial(name string, m *tensor.Matrix) {
	p.Matrix(name, m, p.Size, OneTrial)
	p.perTrial = append(p.perTrial, m)
}

// Receive adds a projection's Drive to those that the population sums.
func (p *Population) Receive(from *Projection) {
	p.Incoming, p.drivers = append(p.Incoming, from), append(p.drivers, from)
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
