package analysis

import (
	"context"
	"math"

	"github.com/etasim/etasim/networks/experiment"
)

// Place says which probe of a protocol a row is from.
type Place struct {
	Seed   int64  `parquet:"seed"`
	Arm    string `parquet:"arm,dict"`
	Trials int64  `parquet:"trials"`
}

// Tracked is a row of the table "tracked": a cascade's order at one probe.
type Tracked struct {
	Place
	Order
}

// Course is a row of the table "courses": a layer's activity at one time of a
// trial, at one probe.
type Course struct {
	Place
	Layer    string  `parquet:"layer,dict"`
	Time     float64 `parquet:"time_from_label_ms"`
	Positive float64 `parquet:"positive"`
	Negative float64 `parquet:"negative"`
}

// Track measures only the layers' activity, and the orders of its cascades.
func Track(ctx context.Context, o *experiment.Observer, at Place) (tracked []Tracked, courses []Course, err error) {
	s := newSession(ctx, o)
	heldOut, err := s.selected()
	if err != nil || len(heldOut.stimuli) == 0 {
		return nil, nil, err
	}
	d := newDynamics(s)
	if err := s.stream(heldOut, s.schedule, d.visit); err != nil {
		return nil, nil, err
	}
	a := d.activity()
	_, orders := measureAll(a.cascades())
	for _, order := range orders {
		tracked = append(tracked, Tracked{at, order})
	}
	for layer, norm := range a.norms {
		negative := norm.negative.Mean()
		for sample, positive := range norm.positive.Mean() {
			courses = append(courses, Course{at, a.layers[layer], a.time(sample), positive, negative[sample]})
		}
	}
	return tracked, courses, nil
}

// Digest is the little of an analysis that goes into summary.json, and from
// there into the table of a sweep.
type Digest struct {
	// Layers has each one's suppression index at the end of the stimulus, and Suppression their mean.
	Layers      map[string]float64 `json:"suppression_by_layer"`
	Suppression float64            `json:"suppression"`
	// Tau is that of the half-way times of divergence and of suppression, if they have an order to measure.
	Tau map[string]float64 `json:"tau"`
}

func digest(a *activity, orders []Order) *Digest {
	d := &Digest{Layers: map[string]float64{}, Tau: map[string]float64{}}
	for layer, index := range a.suppression() {
		d.Layers[a.layers[layer]] = index.Mean
		d.Suppression += index.Mean / float64(len(a.layers))
	}
	for _, cascade := range []string{Divergence, Suppression} {
		tau := find(orders, cascade, HalfRise).Tau
		if !math.IsNaN(tau) {
			d.Tau[cascade] = tau
		}
	}
	return d
}
