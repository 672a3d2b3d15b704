package equations_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/etasim/etasim/internal/equations"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/neurons"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

const sound = `duration = "10ms"
dt = "0.1ms"
[neuron.cell]
kind = "equations"
model = """
dv/dt = (rest - v + g)/tau : volt (unless refractory)  # the membrane, in µV or so
dg/dt = -g/(5*ms) : volt
"""
threshold = 'v > 10*mV'
reset = "v = 0*mV;\tg *= 0.5"
refractory = "2ms"
parameters = { rest = "14mV", tau = "10ms" }
[population]
cells = { size = 2, neuron = "cell" }
[projection]
loop = { from = "cells", to = "cells", receptor = "g", weight = "1mV", plasticity = "rule" }
[plasticity.rule]
kind = "equations"
model = "dx/dt = -x/(20*ms) : 1 (event-driven)"
on_pre = "x += 1"
on_post = "w += x*v_post/100"
`

// Each case replaces some text. A ‸ in the replacement marks where the error must point.
func TestMistakesAreRefusedAtTheirLineAndColumn(t *testing.T) {
	for _, c := range []struct{ old, marked, message string }{
		{"- v + g)", "- v + ‸g*v)", `in dv/dt: "g*v" is in volt**2, but "rest - v" is in volt`},
		{"(rest - v + g)/tau", "‸(rest - v + g)", `is in volt, but must be in volt/second`},
		{"-g/(5*ms)", "-g/‸tua", `in dg/dt: unknown name "tua" (did you mean "tau"?`},
		{"-g/(5*ms)", "-g/‸GK", `unknown name "GK"`},
		{"-g/(5*ms)", "-g/‸(5*ms", "never closed"},
		{"-g/(5*ms)", "-g/(5*ms) ‸g", `did not expect "g"`},
		{"-g/(5*ms)", "-g‸/", "ends too early"},
		{"-g/(5*ms)", "-exp(‸g)/ms", `exp takes a plain number, but "g" is in volt`},
		{"-g/(5*ms)", "-‸expo(g/mV)*mV/ms", `unknown function "expo"`},
		{"-g/(5*ms)", "-g/(‸0*ms)", "which is zero"},
		{"-g/(5*ms)", "-g/‸5xs", `"xs" in "5xs" is not a unit`},
		{"-g/(5*ms)", "‸−g/(5*ms)", "the minus of the keyboard"},
		{"dg/dt = -g/(5*ms) : volt", "‸dg/dt = -g/(5*ms)", "dg/dt lacks its unit"},
		{"dg/dt = -g/(5*ms) : volt", "g = ‸g/2 : volt", "in terms of itself"},
		{"dg/dt", "d‸v/dt", "v is defined twice"},
		{"ms) : volt", "ms) : ‸volts", `"volts" is not a unit`},
		{"(unless refractory)", "(‸event-driven)", "unknown flag"},
		{"v > 10*mV", "v > ‸10", `"10" is a plain number, but "v" is in volt`},
		{"v > 10*mV", "v ‸= 10*mV", "to compare, write =="},
		{"v > 10*mV", "‸not v < 10*mV", "put the comparison in parentheses"},
		{"g *= 0.5", "g *= ‸0.5*mV", "must be a plain number"},
		{"g *= 0.5", "g ‸== v", "to assign, write ="},
		{"g *= 0.5", "‸G = 0*mV", `unknown variable "G"`},
		{"g *= 0.5", "‸tau += 1*ms", "tau is a parameter"},
		{`"10ms" }`, `"10*‸mss" }`, `unknown name "mss"`},
		{"x*v_post/100", "‸x", `"x" is a plain number, but w is in volt`},
		{"x*v_post/100", "x*‸v", "write v_pre or v_post"},
		{"x*v_post/100", "x*‸w_max", `the projection's max, and "loop" has none`},
		{"x += 1", "‸v_post += w", "adds only to the projection's receptor, g_post"},
		{"dx/dt = -x/", "d‸x/dt = -x*x/", "cannot be solved between events"},
	} {
		marked := strings.Replace(sound, c.old, c.marked, 1)
		before, _, _ := strings.Cut(marked, "‸")
		lines := strings.Split(before, "\n")
		place := fmt.Sprintf("x.toml:%d:%d:", len(lines), 1+len([]rune(lines[len(lines)-1])))
		for _, lineEnd := range []string{"\n", "\r\n"} {
			text := strings.NewReplacer("‸", "", "\n", lineEnd).Replace(marked)
			testkit.Refused(t, testkit.File(t, "x.toml", text), nil, place, c.message)
		}
	}
}

func TestKeysThatCannotActAreRefused(t *testing.T) {
	file := testkit.File(t, "x.toml", sound)
	for setting, message := range map[string]string{
		"neuron.cell.parameters.extra=1":                                                             "parameters.extra: is not used",
		"neuron.cell.parameters.rest=['1mV', '2mV', '3mV']":                                          `has 3 values, and population "cells" has 2`,
		"neuron.cell.parameters.rest=t*mV/ms":                                                        "changes in time",
		"neuron.cell.initial={v='g', g='v'}":                                                         "in terms of itself",
		"neuron.cell.initial.v=3":                                                                    "is a plain number, but v is in volt",
		"neuron.cell.refractory=0.25ms":                                                              "not a whole number of steps",
		"neuron.cell.threshold=v":                                                                    "is no condition",
		"neuron.cell.library=adex":                                                                   "cannot stand beside model",
		"neuron.cell={kind='equations', library='addex'}":                                            `did you mean "adex"`,
		"neuron.cell={kind='equations', library='adex', parameters={C='1mV'}}":                       `must be in farad, as in "281pF"`,
		"neuron.cell={kind='equations', library='adex', method='exact'}":                             "not linear in v",
		"neuron.cell={kind='equations', library='adex', method='exponential_euler'}":                 "to be linear in v",
		"projection.loop={from='cells', to='cells', signal='activity'}":                              `do not read "drive"`,
		"projection.loop.receptor=''":                                                                "has [g v]",
		"disruption.opto={kind='stimulate', populations='cells', amount=1}":                          `do not read "drive"`,
		"neuron.cell={kind='equations', library='hodgkin-huxley', parameters={gNa='1uS'}}":           `did you mean "g_na"`,
		"neuron.cell={kind='equations', model='I : 1 (shared); x = I : 1', parameters={I='rand()'}}": "not one value for all",
		"neuron.cell={kind='equations', model='dv/dt = -v/(0.05*ms) + xi/sqrt(ms) : 1'}":             "euler is unstable at steps of 0.1ms",
		"neuron.cell={kind='equations', model='dv/dt = -v*30*i/ms : 1', method='rk4'}":               "a time constant of 0.0333ms",
		"neuron.cell.refractory=2":                                                                   "is neither a time",
		"record.x={kind='synapses', projection='loop', name='y'}":                                    `unknown variable "y"`,
		"plasticity.rule.initial.w=1mV":                                                              `unknown variable "w"`,
		"plasticity.rule.on_broadcast='w *= 2'":                                                      "needs a modulator",
	} {
		testkit.Refused(t, file, []string{setting}, message)
	}
	testkit.Refused(t, file, []string{"plasticity.rule.on_pre='x = t/ms'", "duration=500s"}, "stores t")
	testkit.Refused(t, "coba", []string{"projection.inh_exc.weight=-1nS"}, "negative conductance")
	testkit.Refused(t, "coba", []string{"population.exc.inhibitory=0.2"}, "a population of each kind")
}

func TestSizeAndNestingHaveLimits(t *testing.T) {
	// Each line doubles what the one before it would take, if nothing were shared.
	doubling := "dv/dt = x200/ms : 1\nx0 = v : 1\n"
	for i := range 200 {
		doubling += fmt.Sprintf("x%d = sin(x%d)*cos(x%[2]d) + x%[2]d : 1\n", i+1, i)
	}
	variables := ""
	for i := range equations.MaxVariables + 1 {
		variables += fmt.Sprintf("x%d : 1\n", i)
	}
	for model, message := range map[string]string{
		"x = " + strings.Repeat("(", 5000) + "1" + strings.Repeat(")", 5000) + " : 1": "nested more than 50 deep",
		"x = 1" + strings.Repeat("+1", 1<<20) + " : 1":                                "the limit is 20000",
		"x = 1" + strings.Repeat("+1", 9000) + " : 1":                                 "too many terms",
		"x = " + strings.Repeat("-", 19000) + "1 : 1":                                 "too many terms",
		strings.Repeat("x : 1\n", 300):                                                "256 lines at most",
		variables:                                                                     "64 variables at most",
	} {
		testkit.Mentions(t, build(model, "", ""), message)
	}
	testkit.Must(t, build(doubling, "", ""))
}

// build reads a model, and runs it for two steps if it is accepted. The error is that of the refusal.
func build(model, threshold, reset string) error {
	cell := neurons.NewEquations()
	cell.Model, cell.Threshold, cell.Reset = model, threshold, reset
	if err := cell.Validate(); err != nil {
		return err
	}
	engine := sim.NewEngine(0, sim.Timing{Dt: 0.1, Length: 2}, 1)
	p, err := engine.NewPopulation("cells", 3, cell)
	if err != nil {
		return err
	}
	engine.Start(tensor.NewPool(1))
	engine.Begin(sim.Trial{Stimuli: 1, Rows: 1}, true)
	_ = engine.RunTo(2) // it may blow up
	for name, signal := range p.Signals {
		if name != sim.ActivitySignal && !strings.HasPrefix(name, "x") {
			signal.Read(make([]float32, 3), 0)
		}
	}
	return nil
}

func FuzzNeurons(f *testing.F) {
	f.Add("dv/dt = (1 - v + xi*ms**0.5)/(10*ms) : 1 (unless refractory)\nu = clip(v, 0, i) // 2 : 1", "v > 1 and not (u == 2)", "a = v; v -= a % 2")
	f.Add("dv/dt = -v/(1 + i)/ms + u : volt\ndu/dt = -u/ms : mV/ms", "t - lastspike > 0.1 ms", "v = randn()*1e-3V")
	f.Fuzz(func(_ *testing.T, model, threshold, reset string) { _ = build(model, threshold, reset) })
}

func TestNoStringOfTokensCrashesTheCompiler(t *testing.T) {
	terms := strings.Fields("v u i t xi 0 2 1e30 inf ms 2mV drive rand() True not_refractory")
	others := strings.Fields("+ - * / // % ** < == and or not ( ) , exp( clip( int( sqrt( : ; = # é")
	text := rapid.Custom(func(t *rapid.T) (text string) {
		for i := range 1 + 2*rapid.IntRange(0, 3).Draw(t, "operators") {
			choices := others[:11]
			if i%2 == 0 {
				choices = terms
			}
			if rapid.IntRange(0, 9).Draw(t, "stray") == 9 {
				choices = others
			}
			text += " " + rapid.SampledFrom(choices).Draw(t, "token")
		}
		return text
	})
	accepted := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			if build("u : 1\ndv/dt = ("+text.Draw(t, "derivative")+")/ms : 1", "v > 1", "u = "+text.Draw(t, "reset")) == nil {
				accepted++
			}
		}
	})
	if accepted == 0 {
		t.Error("no model was accepted")
	}
}
