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
	"github.com/etasim/etasim/internal/table"
)

// Rates are taken in bins, from so many before an event to so many after it.
const (
	binMs                 = 5
	binsBefore, binsAfter = 50, 150
	// A response is looked for in so many bins, and the level before an offset in so many.
	responseBins, settledBins = 50, 10
)

const sessionColumn = "?session_id or ecephys_session_id or session"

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
	area, block int // the area is -1 outside the hierarchy
	events      *events
}

// events are the starts and the stops of one session's stimuli, ascending, in seconds.
type events [2][]float64

// recording accumulates each area's rate around the starts and around the stops.
type recording struct {
	sessions map[string]*events
	units    map[string]unit
	counts   []int
	curves   [][2]*analysis.Curve
	shortest float64 // stimulus, in seconds
}

// Spikes measures when each area rises at a stimulus' onset, and when it falls
// after its offset. Intervals are over units.
func Spikes(t Tables, areas []Area) (*Results, error) {
	rec := &recording{sessions: map[string]*events{}, units: map[string]unit{}, counts: make([]int, len(areas)), shortest: math.Inf(1)}
	for range areas {
		rec.curves = append(rec.curves, [2]*analysis.Curve{analysis.NewCurve(binsBefore + binsAfter), analysis.NewCurve(binsBefore + binsAfter)})
	}
	if err := rec.readStimuli(t.Stimuli, t.Stimulus); err != nil {
		return nil, err
	}
	if err := rec.readUnits(t.Units, areas); err != nil {
		return nil, err
	}
	unlisted, err := rec.readSpikes(t.Spikes)
	if err != nil {
		return nil, err
	}
	var present Timing
	var curves [2][]*analysis.Curve
	for i, count := range rec.counts {
		if count > 0 {
			present.Areas, present.Units = append(present.Areas, areas[i]), append(present.Units, count)
			curves[0], curves[1] = append(curves[0], rec.curves[i][0]), append(curves[1], rec.curves[i][1])
		}
	}
	if err := enough(t.Units, present.Areas, areas); err != nil {
		return nil, err
	}
	outside := len(rec.units)
	for _, count := range rec.counts {
		outside -= count
	}
	during := min(responseBins, max(1, int(rec.shortest*1000/binMs+1e-6)))
	return &Results{
		Timings: []Timing{
			timing("onset", present, curves[0], binsBefore, during, analysis.Rise),
			timing("offset", present, curves[1], min(settledBins, during), responseBins, analysis.Fall),
		},
		Responses: normalise(present.Areas, curves[0]),
		Notes:     []string{fmt.Sprintf("Left out: %d units in other areas, and %d spikes of units that are not listed.", outside, unlisted)},
	}, nil
}

func optional(r *table.Reader, column int) string {
	if column < 0 {
		return ""
	}
	return r.Text(column)
}

func (rec *recording) readStimuli(path, name string) error {
	r, c, err := open(path, "start_time", "stop_time", "?stimulus_name", sessionColumn)
	if err != nil {
		return err
	}
	for r.Next() {
		if c[2] >= 0 && r.Text(c[2]) != name {
			continue
		}
		start, stop, session := r.Number(c[0]), r.Number(c[1]), optional(r, c[3])
		if stop <= start {
			r.Refuse(c[1], "the stimulus stops before it starts")
		}
		e := cmp.Or(rec.sessions[session], new(events))
		e[0], e[1], rec.sessions[session], rec.shortest = append(e[0], start), append(e[1], stop), e, min(rec.shortest, stop-start)
	}
	for _, e := range rec.sessions {
		slices.Sort(e[0])
		slices.Sort(e[1])
	}
	if err := r.Close(); err != nil || len(rec.sessions) > 0 {
		return err
	}
	return fmt.Errorf("%s has no stimulus named %q", path, name)
}

func (rec *recording) readUnits(path string, areas []Area) error {
	r, c, err := open(path, "unit_id", areaColumn, sessionColumn)
	if err != nil {
		return err
	}
	sessions := map[string]bool{}
	for r.Next() {
		u, session := unit{area: areaIndex(areas, r.Text(c[1]))}, optional(r, c[2])
		// Stimuli that name no session fit units of one.
		if sessions[session] = true; len(sessions) == 1 {
			u.events = rec.sessions[""]
		}
		if u.events = cmp.Or(rec.sessions[session], u.events); u.events == nil {
			r.Refuse(c[0], fmt.Sprintf("there are no stimuli for its session %q; with several sessions, units and stimuli both need a session_id", session))
		} else if _, twice := rec.units[r.Text(c[0])]; twice {
			r.Refuse(c[0], "the unit is listed twice")
		}
		if u.area >= 0 {
			u.block, rec.counts[u.area] = rec.counts[u.area]%analysis.Blocks, rec.counts[u.area]+1
			for _, curve := range rec.curves[u.area] {
				curve.Counts[u.block]++
			}
		}
		rec.units[r.Text(c[0])] = u
	}
	return r.Close()
}

func (rec *recording) readSpikes(path string) (unlisted int, err error) {
	r, c, err := open(path, "unit_id", "spike_time or spike_times or time")
	if err != nil {
		return 0, err
	}
	for r.Next() {
		u, listed := rec.units[r.Text(c[0])]
		if !listed {
			unlisted++
		}
		for side := 0; listed && u.area >= 0 && side < len(u.events); side++ {
			spike, times := r.Number(c[1]), u.events[side]
			for _, event := range times[sort.SearchFloat64s(times, spike-binsAfter*binMs/1000.0):] {
				bin := binsBefore + int(math.Floor((spike-event)*1000/binMs))
				if bin < 0 {
					break
				}
				if bin < binsBefore+binsAfter {
					rec.curves[u.area][side].Sums[u.block][bin] += 1000 / binMs / float64(len(times))
				}
			}
		}
	}
	return unlisted, r.Close()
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
	t.Name, t.Order = name, orders[slices.Index(analysis.Measures[:], analysis.HalfRise)]
	return t
}

func normalise(areas []Area, curves []*analysis.Curve) (responses []Response) {
	var baselines, peaks []float64
	for _, c := range curves {
		baselines, peaks = append(baselines, stat.Mean(c.Mean()[:binsBefore], nil)), append(peaks, slices.Max(c.Mean()))
	}
	baseline, peak := stat.Mean(baselines, nil), stat.Mean(peaks, nil)
	for i, c := range curves {
		for bin, rate := range c.Mean() {
			time := (float64(bin-binsBefore) + 0.5) * binMs
			responses = append(responses, Response{areas[i].Name, time, rate, (rate-baselines[i])*(peak-baseline)/(peaks[i]-baselines[i]) + baseline})
		}
	}
	return responses
}
