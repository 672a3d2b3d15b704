package analysis

import (
	"context"
	"slices"

	"github.com/etasim/etasim/networks/experiment"
)

// Results are the tables of an analysis.
type Results struct {
	Dynamics     []Point
	Cascades     []Timing
	Orders       []Order
	Similarity   []Similarity
	Trajectories []Path
	Windows      []Window
	LinearProbe  []LinearProbe
	Claims       []Claim
	Digest       *Digest
}

// Analyse measures a trained network, which has the given accuracy on the
// held-out stimuli. It returns nothing if no stimulus is selected.
func Analyse(ctx context.Context, o *experiment.Observer, accuracy float64) (*Results, error) {
	s := newSession(ctx, o)
	r := new(Results)
	heldOut, err := s.selected()
	if err != nil || len(heldOut.stimuli) == 0 {
		return r, err
	}
	e := &evidence{Results: r, accuracy: accuracy, dynamics: newDynamics(s), similarities: newSimilarities(s)}
	e.dynamics.watchDrives()
	// Decoders need rows to learn from, besides those that score them.
	if !s.Data.Undivided() {
		e.latents, err = s.fitLatents(len(heldOut.stimuli))
	}
	if err != nil {
		return nil, err
	}
	err = s.stream(heldOut, s.schedule, func(b *batch, sample int) {
		e.dynamics.visit(b, sample)
		e.similarities.visit(b, sample)
		s.eachLayer(len(e.latents), func(layer int) { e.latents[layer].score(b, sample) })
	})
	if err != nil {
		return nil, err
	}
	e.tabulate(s)
	if err := e.compareWithUntrained(s, heldOut); err != nil {
		return nil, err
	}
	r.Claims = e.claims(s)
	return r, nil
}

// evidence is what has been measured of one network.
type evidence struct {
	*Results
	accuracy     float64
	dynamics     *dynamics
	activity     *activity
	similarities *similarities
	latents      []*latent
	// probeGains is how much better each layer's linear probe is than the untrained one's.
	probeGains []*Curve
}

// tabulate turns the accumulated curves into rows.
func (e *evidence) tabulate(s *session) {
	e.activity = e.dynamics.activity()
	e.Dynamics = e.dynamics.points()
	e.Similarity = e.similarities.rows()
	var decoded []*Curve
	for _, l := range e.latents {
		decoded = append(decoded, l.decoded)
		e.Dynamics = append(e.Dynamics, l.points()...)
		e.Trajectories = append(e.Trajectories, l.trajectories()...)
		e.Windows = append(e.Windows, l.windowRows()...)
	}
	decoding := decodingCascades(s.timeline, s.layerNames(), decoded, s.Data.Classes)
	e.Cascades, e.Orders = measureAll(slices.Concat(e.activity.cascades(), decoding))
	e.Digest = digest(e.activity, e.Orders)
}

// compareWithUntrained takes the measures that mean little without that control.
func (e *evidence) compareWithUntrained(s *session, heldOut trials) error {
	twin, err := s.Untrained()
	if err != nil {
		return err
	}
	untrained := newSession(s.ctx, twin)
	centred, err := s.centredAlignment(CentredAlignment, heldOut)
	if err != nil {
		return err
	}
	control, err := untrained.centredAlignment(UntrainedAlignment, heldOut)
	if err != nil {
		return err
	}
	e.Dynamics = slices.Concat(e.Dynamics, centred, control)
	if s.Description.Analysis.LinearProbe {
		e.LinearProbe, e.probeGains, err = linearProbes(s, untrained, heldOut)
	}
	return err
}
