// Package cortex measures the order in which brain areas respond to a stimulus,
// as appendix E of the paper does, from tables of recorded units.
package cortex

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/verdict"
)

// Area is a brain area, with its place in a hierarchy.
type Area struct {
	Name  string
	Score float64
}

// MouseVisual is the anatomical hierarchy that Siegle, Jia et al. 2021 use.
var MouseVisual = []Area{
	{"LGd", -0.515}, {"VISp", -0.357}, {"VISl", -0.093}, {"VISrl", -0.059},
	{"LP", 0.105}, {"VISal", 0.152}, {"VISpm", 0.327}, {"VISam", 0.441},
}

// Ranked returns a hierarchy with the scores 1, 2, ...
func Ranked(names []string) (areas []Area) {
	for i, name := range names {
		areas = append(areas, Area{name, float64(i + 1)})
	}
	return areas
}

// Timing is when each area responds, by one measure.
type Timing struct {
	Name  string
	Areas []Area // those with units, from the bottom
	Units []int
	Times []verdict.Interval // in milliseconds
	Order analysis.Order
}

// Correlation returns Pearson's r between the areas' times and their scores.
func (t *Timing) Correlation() float64 {
	var times, scores []float64
	for i, area := range t.Areas {
		if !math.IsNaN(t.Times[i].Mean) {
			times = append(times, t.Times[i].Mean)
			scores = append(scores, area.Score)
		}
	}
	return stat.Correlation(times, scores, nil)
}

// Results are what a comparison finds in the recordings.
type Results struct {
	Timings   []Timing
	Responses []Response
	// Notes say which rows were left out.
	Notes []string
}

func areaIndex(areas []Area, name string) int {
	return slices.IndexFunc(areas, func(a Area) bool { return strings.EqualFold(a.Name, name) })
}

// Latencies reads a table with an area and a latency_ms for each unit, and
// averages those below a limit. Slower units have mostly not responded at all.
func Latencies(path string, areas []Area, limit float64) (*Results, error) {
	r, latencyColumn, areaColumn, err := open(path, "latency_ms", areaNames...)
	if err != nil {
		return nil, err
	}
	latencies := make([][]float64, len(areas))
	var elsewhere, slow int
	for r.Next() {
		area := areaIndex(areas, r.Text(areaColumn))
		if area < 0 {
			elsewhere++
			continue
		}
		latency := r.Number(latencyColumn)
		if latency < limit {
			latencies[area] = append(latencies[area], latency)
		} else {
			slow++
		}
	}
	t := Timing{Name: "latency"}
	var curves []*analysis.Curve
	for i, units := range latencies {
		if len(units) == 0 {
			continue
		}
		curve := analysis.NewCurve(1)
		for unit, latency := range units {
			curve.Add(unit%analysis.Blocks, 0, latency)
		}
		t.Areas = append(t.Areas, areas[i])
		t.Units = append(t.Units, len(units))
		t.Times = append(t.Times, verdict.Mean(units))
		curves = append(curves, curve)
	}
	if err := cmp.Or(r.Close(), enough(path, t.Areas, areas)); err != nil {
		return nil, err
	}
	t.Order = analysis.OrderOfMeans(curves)
	note := fmt.Sprintf("Left out: %d units in other areas, and %d with a latency of %g ms or more.", elsewhere, slow, limit)
	return &Results{Timings: []Timing{t}, Notes: []string{note}}, nil
}

func enough(path string, found, wanted []Area) error {
	if len(found) >= 2 {
		return nil
	}
	var names []string
	for _, area := range wanted {
		names = append(names, area.Name)
	}
	return fmt.Errorf("%s has units in fewer than two of the areas %s; name yours, from the bottom, with --areas", path, strings.Join(names, ", "))
}
