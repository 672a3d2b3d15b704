package analysis

import "github.com/etasim/etasim/networks/experiment"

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
}

// Analyse measures a trained network. It returns nothing if no stimulus is selected.
func Analyse(x *experiment.Experiment) (*Results, error) {
	s, r := newSession(x), new(Results)
	heldOut, err := s.heldOut()
	if err != nil || len(heldOut.stimuli) == 0 {
		return r, err
	}
	d, m := newDynamics(s, true), newSimilarities(s)
	latents, err := d.fitLatents(len(heldOut.stimuli))
	if err != nil {
		return nil, err
	}
	err = s.stream(heldOut, s.samples, func(b *batch, sample int) {
		d.visit(b, sample)
		m.visit(b, sample)
		d.eachLatent(latents, func(l *latent) { l.judge(b, sample) })
	})
	if err == nil && x.Description.Analysis.Probe {
		r.LinearProbe, err = s.linearProbes(heldOut)
	}
	if err != nil {
		return nil, err
	}
	r.Dynamics, r.Similarity = d.points(), m.rows()
	r.Cascades, r.Orders = d.cascades()
	for _, l := range latents {
		paths, windows := l.rows(s)
		r.Trajectories, r.Windows = append(r.Trajectories, paths...), append(r.Windows, windows...)
	}
	r.Claims = judge(r, d, m, latents)
	return r, nil
}

// Tracked is a row of the table "tracked": a cascade's order at one probe of one arm.
type Tracked struct {
	Seed   int64  `parquet:"seed"`
	Arm    string `parquet:"arm,dict"`
	Trials int64  `parquet:"trials"`
	Order
}

// Track measures only the orders of the cascades of activity.
func Track(x *experiment.Experiment, at Tracked) (rows []Tracked, err error) {
	s := newSession(x)
	heldOut, err := s.heldOut()
	if err != nil || len(heldOut.stimuli) == 0 {
		return nil, err
	}
	d := newDynamics(s, false)
	if err := s.stream(heldOut, s.samples, d.visit); err != nil {
		return nil, err
	}
	_, orders := d.cascades()
	for _, at.Order = range orders {
		rows = append(rows, at)
	}
	return rows, nil
}
