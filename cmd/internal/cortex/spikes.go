package cortex

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/verdict"
)

// Rates are taken in bins, from so many before an event to so many after it.
const (
	binMs                 = 5
	binsBefore, binsAfter = 50, 150
	// A response is looked for in so many bins, and the level before an offset in so many.
	responseBins, settledBins = 50, 10
)

// Tables are the paths of a recording, and the stimulus to take from it.
type Tables struct{ Units, Spikes, Stimuli, Stimulus string }

// Response is a row of the table "responses": an area's mean rate per unit.
type Response struct {
	Area string  `parquet:"area,dict"`
	Time float64 `parquet:"time_from_onset_ms"`
	Rate float64 `parquet:"rate_hz"`
	// Normalised has the mean baseline and the mean peak of all areas (appendix E.2).
	Normalised float64 `parquet:"normalised_hz"`
}

type unit struct {
	area    *areaRates // nil outside the hierarchy
	block   int        // of the bootstrap
	session *session
}

// session has the starts and the stops of its stimuli, ascending, in seconds.
type session struct{ starts, stops []float64 }

// areaRates accumulates an area's rate around the starts and around the stops.
type areaRates struct {
	units             int
	atStarts, atStops *analysis.Curve
}

// recording is the three tables as they are read.
type recording struct {
	sessions map[string]*session
	shortest float64 // stimulus, in seconds
	units    map[string]unit
	rates    []areaRates // for each area
	// These count the units in other areas, and the spikes of units that are not listed.
	outside, unlisted int
}

// Spikes measures when each area rises at a stimulus' onset, and when it falls
// after its offset. Intervals are over units.
func Spikes(t Tables, areas []Area) (*Results, error) {
	rec := &recording{sessions: map[string]*session{}, units: map[string]unit{}, shortest: math.Inf(1)}
	for range areas {
		const bins = binsBefore + binsAfter
		rec.rates = append(rec.rates, areaRates{atStarts: analysis.NewCurve(bins), atStops: analysis.NewCurve(bins)})
	}
	if err := rec.readStimuli(t.Stimuli, t.Stimulus); err != nil {
		return nil, err
	}
	if err := rec.readUnits(t.Units, areas); err != nil {
		return nil, err
	}
	if err := rec.readSpikes(t.Spikes); err != nil {
		return nil, err
	}
	var present Timing
	var atStarts, atStops []*analysis.Curve
	for i, rates := range rec.rates {
		if rates.units > 0 {
			present.Areas = append(present.Areas, areas[i])
			present.Units = append(present.Units, rates.units)
			atStarts = append(atStarts, rates.atStarts)
			atStops = append(atStops, rates.atStops)
		}
	}
	if err := enough(t.Units, present.Areas, areas); err != nil {
		return nil, err
	}
	during := min(responseBins, max(1, int(rec.shortest*1000/binMs+1e-6)))
	return &Results{
		Timings: []Timing{
			timing("onset", present, atStarts, binsBefore, during, analysis.Rise),
			timing("offset", present, atStops, min(settledBins, during), responseBins, analysis.Fall),
		},
		Responses: normalise(present.Areas, atStarts),
		Notes:     []string{fmt.Sprintf("Left out: %d units in other areas, and %d spikes of units that are not listed.", rec.outside, rec.unlisted)},
	}, nil
}

func (rec *recording) readStimuli(path, name string) error {
	r, startColumn, stopColumn, err := open(path, "start_time", "stop_time")
	if err != nil {
		return err
	}
	nameColumn := r.Column("stimulus_name")
	sessionColumn := findColumn(r, sessionNames...)
	for r.Next() {
		if nameColumn >= 0 && r.Text(nameColumn) != name {
			continue
		}
		start := r.Number(startColumn)
		stop := r.Number(stopColumn)
		if stop <= start {
			r.Refuse(stopColumn, "the stimulus stops before it starts")
		}
		id := optional(r, sessionColumn)
		s := cmp.Or(rec.sessions[id], new(session))
		s.starts = append(s.starts, start)
		s.stops = append(s.stops, stop)
		rec.sessions[id] = s
		rec.shortest = min(rec.shortest, stop-start)
	}
	for _, s := range rec.sessions {
		slices.Sort(s.starts)
		slices.Sort(s.stops)
	}
	if err := r.Close(); err != nil || len(rec.sessions) > 0 {
		return err
	}
	return fmt.Errorf("%s has no stimulus named %q", path, name)
}

func (rec *recording) readUnits(path string, areas []Area) error {
	r, idColumn, areaColumn, err := open(path, "unit_id", areaNames...)
	if err != nil {
		return err
	}
	sessionColumn := findColumn(r, sessionNames...)
	sessions := map[string]bool{}
	for r.Next() {
		name := optional(r, sessionColumn)
		sessions[name] = true
		u := unit{session: rec.sessions[name]}
		if u.session == nil && len(sessions) == 1 {
			u.session = rec.sessions[""] // stimuli that name no session fit the units of one
		}
		_, twice := rec.units[r.Text(idColumn)]
		switch {
		case u.session == nil:
			r.Refuse(idColumn, fmt.Sprintf("there are no stimuli for its session %q; with several sessions, units and stimuli both need a session_id", name))
		case twice:
			r.Refuse(idColumn, "the unit is listed twice")
		}
		area := areaIndex(areas, r.Text(areaColumn))
		if area < 0 {
			rec.outside++
		} else {
			u.area = &rec.rates[area]
			u.block = u.area.addUnit()
		}
		rec.units[r.Text(idColumn)] = u
	}
	return r.Close()
}

// addUnit returns the new unit's block.
func (a *areaRates) addUnit() int {
	block := a.units % analysis.Blocks
	a.units++
	a.atStarts.Counts[block]++
	a.atStops.Counts[block]++
	return block
}

func (rec *recording) readSpikes(path string) error {
	r, idColumn, timeColumn, err := open(path, "unit_id", spikeNames...)
	if err != nil {
		return err
	}
	for r.Next() {
		u, listed := rec.units[r.Text(idColumn)]
		if !listed {
			rec.unlisted++
		}
		if u.area != nil {
			spike := r.Number(timeColumn)
			addSpike(u.area.atStarts.Sums[u.block], u.session.starts, spike)
			addSpike(u.area.atStops.Sums[u.block], u.session.stops, spike)
		}
	}
	return r.Close()
}

// addSpike adds a spike to the mean rate around some events, once for each that it is near.
func addSpike(rates, events []float64, spike float64) {
	first := sort.SearchFloat64s(events, spike-binsAfter*binMs/1000.0)
	for _, event := range events[first:] {
		bin := binsBefore + int(math.Floor((spike-event)*1000/binMs))
		if bin < 0 {
			return
		}
		if bin < len(rates) {
			rates[bin] += 1000 / binMs / float64(len(events))
		}
	}
}

// timing finds the half-way time of each area's change from its level in the last so many bins.
func timing(name string, t Timing, curves []*analysis.Curve, level, bins int, shape analysis.Shape) Timing {
	var responses []*analysis.Curve
	names := make([]string, len(curves))
	for _, c := range curves {
		responses = append(responses, c.Map(func(_ int, sums []float64) []float64 {
			return append([]float64{stat.Mean(sums[binsBefore-level:binsBefore], nil)}, sums[binsBefore:binsBefore+bins]...)
		}))
	}
	timings, orders := analysis.Cascade{Name: name, Layers: names, Curves: responses, Step: binMs, Shape: shape}.Measure()
	for _, row := range timings {
		if row.Measure == analysis.HalfRise { // a bin stands for its middle
			t.Times = append(t.Times, verdict.Interval{Mean: row.Mean - binMs/2.0, Low: row.Low - binMs/2.0, High: row.High - binMs/2.0, Confidence: 1 - verdict.Alpha})
		}
	}
	t.Name = name
	t.Order = orders[slices.Index(analysis.Measures[:], analysis.HalfRise)]
	return t
}

func normalise(areas []Area, curves []*analysis.Curve) (responses []Response) {
	var baselines, peaks []float64
	for _, c := range curves {
		baselines = append(baselines, stat.Mean(c.Mean()[:binsBefore], nil))
		peaks = append(peaks, slices.Max(c.Mean()))
	}
	baseline := stat.Mean(baselines, nil)
	peak := stat.Mean(peaks, nil)
	for i, c := range curves {
		for bin, rate := range c.Mean() {
			time := (float64(bin-binsBefore) + 0.5) * binMs
			normalised := (rate-baselines[i])*(peak-baseline)/(peaks[i]-baselines[i]) + baseline
			responses = append(responses, Response{areas[i].Name, time, rate, normalised})
		}
	}
	return responses
}
