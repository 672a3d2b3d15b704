package analysis

import (
	"math"
	"slices"
	"testing"

	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/internal/testkit"
)

// A wave of linear copies runs through three populations, upwards or downwards.
// The middle one also gets its input a second time, halved and negated.
func wave(t *testing.T, first, last string) string {
	return testkit.File(t, "wave.toml", `data = { kind = "npz", normalize = false }
trial = { presentation = "1ms", processing = "8ms" }
train.epochs = 0
neuron.copy = { kind = "rate", transfer = "linear", damping = 1 }
population = { p1 = { size = 4, neuron = "copy" }, p2 = { size = 4, neuron = "copy" }, p3 = { size = 4, neuron = "copy" } }
projection.in = { from = "label", to = "`+first+`", weight = 1, connect = { kind = "one-to-one" } }
projection.turn = { from = "`+first+`", to = "`+first+`", connect = { kind = "list", pre = [0, 1, 2, 3], post = [1, 2, 3, 0], weights = [1, 1, 1, -1] } }
projection."p2.forward" = { from = "`+first+`", to = "p2", weight = 2, connect = { kind = "one-to-one" } }
projection."p2.backward" = { from = "`+first+`", to = "p2", weight = -1, connect = { kind = "one-to-one" } }
projection.out = { from = "p2", to = "`+last+`", weight = 1, connect = { kind = "one-to-one" } }
`)
}

func TestAnalysesRecoverAPlantedNetwork(t *testing.T) {
	for lead, source := range map[float64]string{1: wave(t, "p1", "p3"), -1: wave(t, "p3", "p1")} {
		r := analyse(t, source, testkit.Blobs(t, 400, 2, 4)...)
		at := func(measure, part string) float64 {
			return r.Dynamics[slices.IndexFunc(r.Dynamics, func(p Point) bool {
				return p.Measure == measure && p.Layer == "p2" && p.Part == part && p.Polarity == Positive && p.Time == 4
			})].Mean
		}
		for name, c := range map[string][2]float64{
			"forward drive":  {at(Drive, "forward") / at(Activity, ""), 2},
			"backward drive": {at(Drive, "backward") / at(Activity, ""), 1},
			"signed means":   {at(MeanDrive, "forward") + 2*at(MeanDrive, "backward"), 0},
			"cosine":         {at(Alignment, "backward·forward"), -1},
		} {
			if !(math.Abs(c[0]-c[1]) < 1e-4) {
				t.Errorf("%s: got %g, want %g", name, c[0], c[1])
			}
		}
		if at(MeanDrive, "forward") == 0 {
			t.Error("the forward drive has no mean")
		}
		checked := 0
		for _, s := range r.Similarity {
			if s.Upper-s.Lower == lead && min(s.Lower, s.Upper) > 1 {
				checked++
				if math.Abs(s.Cosine-1) > 1e-5 || s.Difference <= 0 {
					t.Errorf("the copy a step later has %+v", s)
				}
			}
		}
		if checked == 0 {
			t.Error("no similarity was checked")
		}
	}
}

func TestTheAuthorsCosinesAreNegativeForRandomWeights(t *testing.T) {
	r := analyse(t, "paper", "network.layers=[64, 64, 64]", "train.epochs=0", "data.train_limit=200", "data.test_limit=100")
	sums, counts := map[string]float64{}, map[string]float64{}
	for _, p := range r.Dynamics {
		if p.Polarity == Positive && p.Time > 0 {
			sums[p.Measure] += p.Mean
			counts[p.Measure]++
		}
	}
	raw, centred := sums[Alignment]/counts[Alignment], sums[CentredAlignment]/counts[CentredAlignment]
	if !(math.Abs(raw) < 0.1 && centred < -0.25) || sums[UntrainedAlignment] != sums[CentredAlignment] {
		t.Errorf("the raw cosine is %g, and the centred one %g", raw, centred)
	}
}

func TestTheEarlyResponseStartsWhenTheLabelArrives(t *testing.T) {
	x := testkit.Start(t, 1, "cascade", append(testkit.Blobs(t, 40, 6, 3), "network.layers=[8, 8, 8, 8, 8]", "train.epochs=0")...)
	test, err := x.Run(t.Context())
	testkit.Must(t, err)
	o, _ := x.Observer()
	s := newSession(t.Context(), o)
	d := newDynamics(s)
	testkit.Must(t, s.stream(s.allHeldOut(), s.schedule, d.visit))
	rows, err := Probe(t.Context(), o, verdict.Probe{}, test.Score, nil)
	testkit.Must(t, err)
	meanIndex := 0.0
	for l, norm := range d.activity().norms {
		from, to := s.early(s.labelArrivals()[s.Readout[l]])
		differs := slices.IndexFunc(norm.difference().Mean(), func(difference float64) bool { return difference != 0 })
		if from != differs || to-from != (s.samples-from+2)/3 {
			t.Errorf("layer %d first tells the labels apart at sample %d, and is taken from %d to %d", l+1, differs, from, to)
		}
		if want := norm.negative.Over(from, to).Mean; math.Abs(rows[l].EarlyUnexpected/want-1) > 1e-5 {
			t.Errorf("layer %d has the early response %g, want %g", l+1, rows[l].EarlyUnexpected, want)
		}
		meanIndex += rows[l].Suppression / 5
	}
	if all := rows[5]; all.Layer != verdict.All || math.Abs(all.Suppression-meanIndex) > 1e-12 {
		t.Errorf("the mean of the layers' indices is %g, and the row for all is %+v", meanIndex, all)
	}
}
