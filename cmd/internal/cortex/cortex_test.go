package cortex

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/internal/testkit"
)

var areas = Ranked([]string{"A", "B", "C", "D"})

// flashes simulates two sessions with their own clocks. Area i fires gain times
// faster while a flash lasts, delayed by delays[i] ms.
func flashes(t *testing.T, gain float64, delays ...float64) Tables {
	rng := rand.New(rand.NewPCG(1, 2))
	var units, spikes, stimuli strings.Builder
	units.WriteString("unit_id,ecephys_structure_acronym,session_id\nx,CA1,0\n")
	spikes.WriteString("unit_id,spike_time\nx,1\nunlisted,1\n")
	stimuli.WriteString("start_time,stop_time,stimulus_name,session_id,color\n0.1,0.2,gabors,0,null\n")
	for session := range 2 {
		first := 1 + 0.37*float64(session)
		for flash := range 40 {
			fmt.Fprintf(&stimuli, "%.4f,%.4f,flashes,%d,null\n", first+float64(flash), first+float64(flash)+0.25, session)
		}
		for unit := range 80 {
			area := unit % 4
			fmt.Fprintf(&units, "%d-%d,%s,%[1]d\n", session, unit, areas[area].Name)
			top := gain * float64(5+5*area)
			for time := rng.ExpFloat64() / top; time < first+40; time += rng.ExpFloat64() / top {
				if since := time - first - delays[area]/1000; since > 0 && math.Mod(since, 1) < 0.25 || rng.Float64() < 1/gain {
					fmt.Fprintf(&spikes, "%d-%d,%.5f\n", session, unit, time)
				}
			}
		}
	}
	return Tables{testkit.File(t, "u.csv", units.String()), testkit.File(t, "s.csv", spikes.String()), testkit.File(t, "f.csv", stimuli.String()), "flashes"}
}

func TestPlantedLatenciesAreRecoveredInBothOrders(t *testing.T) {
	for want, delays := range map[string][]float64{analysis.BottomUp: {30, 42, 54, 66}, analysis.TopDown: {66, 54, 42, 30}} {
		r, err := Spikes(flashes(t, 10, delays...), areas)
		testkit.Must(t, err)
		for _, timing := range r.Timings {
			for area, time := range timing.Times {
				if math.Abs(time.Mean-delays[area]) > 2.5 || timing.Units[area] != 40 {
					t.Errorf("%s of area %d is at %.1f ms, want %g", timing.Name, area, time, delays[area])
				}
			}
			if timing.Order.Order != want || math.Abs(timing.Correlation()) < 0.99 {
				t.Errorf("%s is %+v, want %s", timing.Name, timing.Order, want)
			}
		}
		// Baselines are 5 to 20 Hz, so all are moved to 12.5 Hz, and all peaks to one.
		baselines, peaks := map[string]float64{}, map[string]float64{}
		for _, response := range r.Responses {
			if peaks[response.Area] = max(peaks[response.Area], response.Normalised); response.Time < 0 {
				baselines[response.Area] += response.Normalised / binsBefore
			}
		}
		if math.Abs(baselines["A"]-12.5) > 0.3 || math.Abs(baselines["A"]-baselines["D"])+math.Abs(peaks["A"]-peaks["D"]) > 1e-9 || math.Abs(peaks["A"]-133) > 8 {
			t.Errorf("the baselines are %v, and the peaks %v", baselines, peaks)
		}
		if want := "Left out: 1 units in other areas, and 1 spikes of units that are not listed."; r.Notes[0] != want {
			t.Error(r.Notes)
		}
	}
}

func TestUnitsThatDoNotRespondAreInconclusive(t *testing.T) {
	r, err := Spikes(flashes(t, 1, 30, 42, 54, 66), areas)
	testkit.Must(t, err)
	for _, timing := range r.Timings {
		if timing.Order.Order != analysis.Inconclusive {
			t.Errorf("%s is %+v", timing.Name, timing.Order)
		}
	}
}

func TestSessionsAreNeverMixedUp(t *testing.T) {
	tables := flashes(t, 1, 0, 0, 0, 0)
	tables.Stimuli = testkit.File(t, "f.csv", "start_time,stop_time\n1,1.25\n")
	_, err := Spikes(tables, areas)
	testkit.Mentions(t, err, "units and stimuli both need a session_id")
}

func TestLatenciesAreCutAndAveraged(t *testing.T) {
	r, err := Latencies(testkit.File(t, "l.csv", "Area;Latency_ms\nA;10\na;20,5\nA;100\nB;40\nD;50\nZ;1\n"), areas, 100)
	testkit.Must(t, err)
	if got := fmt.Sprintf("%v %.2f %.4f", r.Timings[0].Units, r.Timings[0].Times[0].Mean, r.Timings[0].Correlation()); got != "[2 1 1] 15.25 0.9088" {
		t.Errorf("got %s", got)
	}
}
