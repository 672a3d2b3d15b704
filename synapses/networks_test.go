package synapses_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/etasim/etasim/conformance"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

// drawn returns the sources, targets and weights of the synapses of the projection p.
func drawn(t *testing.T, settings ...string) (pre, post []int, weights []float64) {
	t.Helper()
	p := testkit.Start(t, 2, testkit.File(t, "run.toml", pair), settings...).Network.Projection("p")
	for source := range p.Source.Size {
		p.Each(source, func(target int, weight float64) {
			pre = append(pre, source)
			post = append(post, target)
			weights = append(weights, weight)
		})
	}
	return pre, post, weights
}

func TestTotalsAutapsesAndRepeats(t *testing.T) {
	const size = 40
	for connect, want := range map[string]struct{ synapses, distinct, slack int }{
		`{kind="all-to-all"}`:                                 {1560, 1560, 0},
		`{kind="fixed-indegree", indegree=39}`:                {1560, 1560, 0},
		`{kind="fixed-indegree", indegree=50, repeats=true}`:  {2000, 1134, 45}, // 1560·(1 - (38/39)^50)
		`{kind="fixed-total", synapses=1500}`:                 {1500, 1500, 0},
		`{kind="fixed-total", probability=0.5, repeats=true}`: {1081, 780, 35},
		`{kind="fixed-total", synapses=0}`:                    {},
		`{kind="bernoulli", probability=0}`:                   {},
	} {
		pre, post, _ := drawn(t, "population.b.size=40", "projection.p.from=b", "projection.p.autapses=false", "projection.p.connect="+connect)
		pairs := map[int]bool{}
		for i := range pre {
			pairs[size*pre[i]+post[i]] = true
			if pre[i] == post[i] {
				t.Fatalf("%s: neuron %d is joined to itself", connect, pre[i])
			}
		}
		if len(pre) != want.synapses || len(pairs) < want.distinct-want.slack || len(pairs) > want.distinct+want.slack {
			t.Errorf("%s: %d synapses join %d pairs, want %v", connect, len(pre), len(pairs), want)
		}
	}
}

func TestAFixedTotalDealsItsSynapsesOutAsADrawOfPairsWould(t *testing.T) {
	// Half of 50 sources: a hypergeometric in-degree without repeats, and a Poisson one with.
	for repeats, want := range map[bool]float64{false: 12.5, true: 25} {
		_, post, _ := drawn(t, "population.a.size=50", "population.b.size=2000", fmt.Sprintf(`projection.p.connect={kind="fixed-total", synapses=50000, repeats=%v}`, repeats))
		indegrees := make([]float64, 2000)
		for _, target := range post {
			indegrees[target]++
		}
		if got := stat.Variance(indegrees, nil); math.Abs(got/want-1) > 0.1 {
			t.Errorf("with repeats = %v, the in-degrees have a variance of %g, want %g", repeats, got, want)
		}
	}
}

func TestLognormalWeightsHaveTheirMeanAndDeviation(t *testing.T) {
	_, _, weights := drawn(t, "population.a.size=200", "population.b.size=200", "projection.p.weight=-2mV", "projection.p.deviation=1mV", "projection.p.distribution=lognormal")
	mean, deviation := stat.MeanStdDev(weights, nil)
	if skew := stat.Skew(weights, nil); math.Abs(mean+2) > 0.02 || math.Abs(deviation-1) > 0.03 || math.Abs(skew+1.625) > 0.2 || slices.Max(weights) >= 0 {
		t.Errorf("the mean is %g, the deviation %g and the skew %g", mean, deviation, skew)
	}
}

// One spike goes through 20,000 synapses of 1 mV onto a cell without leak, whose
// voltage thus counts those that have arrived.
func TestDrawnDelaysFollowTheirDistribution(t *testing.T) {
	for name, cdf := range map[string]func(float64) float64{
		"normal":    distuv.Normal{Mu: 0.75, Sigma: 0.375}.CDF,
		"uniform":   distuv.Uniform{Min: 0.75 - 0.375*math.Sqrt(3), Max: 0.75 + 0.375*math.Sqrt(3)}.CDF,
		"lognormal": distuv.LogNormal{Mu: math.Log(0.75 / math.Sqrt(1.25)), Sigma: math.Sqrt(math.Log(1.25))}.CDF,
	} {
		_, tables := testkit.Simulate(t, pair, "duration=8ms", "projection.p.weight=1mV", `projection.p.connect={kind="fixed-total", synapses=20000, repeats=true}`,
			`projection.p.delays={mean="0.75ms", deviation="0.375ms", distribution="`+name+`"}`)
		for _, row := range tables["v"] {
			want := max(0, cdf(row["time_ms"]-1+0.05)-cdf(0.05)) / (1 - cdf(0.05))
			if got := row["voltage_mV"] / 20000; math.Abs(got-want) > 0.01 || want < 1e-9 && got != 0 || row["time_ms"] == 8 && got != 1 {
				t.Fatalf("%s: %g have arrived at %g ms, want %g", name, got, row["time_ms"], want)
			}
		}
	}
}

type synapseRow struct {
	Pre    int32   `parquet:"pre"`
	Post   int64   `parquet:"post"`
	Weight float32 `parquet:"weight_mV"`
	Delay  float64 `parquet:"delay_ms"`
}

func TestAFileOfSynapsesEqualsAProjectionForEach(t *testing.T) {
	parquetFile := filepath.Join(t.TempDir(), "synapses.parquet")
	testkit.Must(t, parquet.WriteFile(parquetFile, []synapseRow{{1, 0, 2, 1.45}, {0, 1, -1, 0.1}, {1, 0, 4, 0.26}}))
	files := []string{
		parquetFile,
		testkit.File(t, "synapses.csv", "Post;pre;weight_mV;delay_s\r\n0;1;2;0,00145\r\n1;0;-1;0,0001\r\n0;1;4;0,00026\r\n"),
		testkit.NPZ(t, map[string]any{"pre": []uint8{1, 0, 1}, "post": []int64{0, 1, 0}, "weight_mV": []float32{2, -1, 4}, "delay_ms": []float64{1.45, 0.1, 0.26}}),
	}
	for _, step := range []string{"0.1ms", "0.5ms"} {
		common := []string{"population.a.size=2", "population.b.size=2", `neuron.source.times=["1ms", "1.1ms", "1.1ms"]`, "neuron.cell.step=" + step}
		each := slices.Clone(common)
		for i, keys := range []string{`[1], post=[0]}, weight="2mV", delay="1.5ms"`, `[0], post=[1]}, weight="-1mV"`, `[1], post=[0]}, weight="4mV", delay="0.3ms"`} {
			each = append(each, fmt.Sprintf(`projection.%c={from="a", to="b", connect={kind="list", pre=%s}`, 'p'+i, keys))
		}
		_, want := testkit.Simulate(t, pair, each...)
		for _, file := range files {
			_, got := testkit.Simulate(t, pair, append(slices.Clip(common), "projection.p.weight=0", fmt.Sprintf(`projection.p.connect={kind="file", path=%q}`, file))...)
			if voltages := got.Column("v", "voltage_mV"); !floats.Equal(voltages, want.Column("v", "voltage_mV")) || slices.Max(voltages) != 18 {
				t.Errorf("%s at a step of %s gives %v", filepath.Base(file), step, voltages)
			}
		}
	}
}

func TestBadFilesOfSynapsesAreRefusedWithTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"pre,post\n0,0\n0,1\n":           "row 2 of the values has post = 1; want a neuron from 0 to 0",
		"pre,post\n0.5,0\n":              "pre = 0.5",
		"pre,target\n0,0\n":              "want one column named post (have: pre, target)",
		"pre,post\n0,\n":                 "the value is missing",
		"pre,post,weight\n0,0,1\n":       "so name their column weight_mV",
		"pre,post,w\n0,0,1\n":            `the column "w" would be passed over`,
		"pre,post,weight (mV)\n0,0,1\n":  "would be passed over",
		"pre,post,delay_us\n0,0,1\n":     "would be passed over",
		"pre,post,delay\n0,0,1\n":        "delay_ms or delay_s",
		"pre,post,delay_ms\n0,0,0.04\n":  "want from half a tick",
		"pre,post,weight_mV\n0,0,1e99\n": "too large",
	} {
		connect := fmt.Sprintf(`projection.p.connect={kind="file", path=%q}`, testkit.File(t, "synapses.csv", text))
		testkit.Refused(t, testkit.File(t, "run.toml", pair), []string{"projection.p.weight=0", connect}, want)
	}
	for _, connect := range []string{`{kind="list", pre=[], post=[]}`, fmt.Sprintf(`{kind="file", path=%q}`, testkit.File(t, "none.csv", "pre,post,delay_ms\n"))} {
		if _, tables := testkit.Simulate(t, pair, "projection.p.connect="+connect); slices.Max(tables.Column("v", "voltage_mV")) != 0 {
			t.Errorf("%s delivers something", connect)
		}
	}
}

func TestArmsInATimedRunArePointedToASweep(t *testing.T) {
	testkit.Refused(t, testkit.File(t, "run.toml", pair), []string{"arm.a={}"}, "use a [sweep]")
}

func TestAFixedProjectionWithoutWeightsIsWarnedOf(t *testing.T) {
	for weight, want := range map[string]int{"0": 1, "1mV": 0} {
		x, _ := testkit.Simulate(t, pair, "projection.p.weight="+weight)
		if got := x.Network.Warnings(); len(got) != want {
			t.Errorf("a weight of %s gives the warnings %q", weight, got)
		}
	}
}

func TestARunDoesNotGoOnWithAnotherFile(t *testing.T) {
	file := testkit.File(t, "synapses.csv", "pre,post,weight_mV\n0,0,1\n")
	start := func() *experiment.Experiment {
		return testkit.Start(t, 1, testkit.File(t, "run.toml", pair), "population.b.size=2", "projection.p.weight=0", fmt.Sprintf(`projection.p.connect={kind="file", path=%q}`, file))
	}
	saved := start().Network.Save(sim.Working)
	testkit.Must(t, start().Network.Restore(saved))
	for row, want := range map[string]string{"0,0,2": "has changed since the run began", "0,1,1": "now joins other neurons"} {
		testkit.Must(t, os.WriteFile(file, []byte("pre,post,weight_mV\n"+row), 0o666))
		testkit.Mentions(t, start().Network.Restore(saved), want)
	}
}

func TestDrawnDelaysResumeAndShareWork(t *testing.T) {
	testkit.Must(t, conformance.Experiment(func() *experiment.Description {
		d, err := experiment.Load("cuba", "duration=400ms", "population.exc.size=9000", "projection.exc_exc.connect.probability=0.005",
			`projection.exc_exc.delays={mean="2ms", deviation="1ms"}`, "projection.exc_exc.deviation=5pA")
		testkit.Must(t, err)
		return d
	}))
}
