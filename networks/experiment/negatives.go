package experiment

import (
	"math"
	"slices"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// negatives chooses a wrong label for each stimulus of a batch, among the
// given classes, which ascend.
type negatives func(wrong, truth, classes []int)

func newNegatives(kind string, c *sim.Component, p *presenter) negatives {
	key := c.Key("draw")
	switch kind {
	case "hard":
		return newGuess(c, p.Readout[:min(2, len(p.Readout))], p.label.Size).draw
	case "given":
		return func(wrong, _, _ []int) {
			for i := range wrong {
				wrong[i] = p.split.Negative(p.stimuli[i])
			}
		}
	}
	return func(wrong, truth, classes []int) {
		for i := range wrong {
			own, _ := slices.BinarySearch(classes, truth[i])
			ahead := 1 + c.Moment(key).At(int64(i)).Below(len(classes)-1)
			wrong[i] = classes[(own+ahead)%len(classes)]
		}
	}
}

// The guess learns by RMSProp, and is sharpened before a label is drawn from it.
const (
	guessRate        = 1e-3
	guessEpsilon     = 1e-6
	guessGain        = 0.01
	guessTemperature = 0.6
)

// guess is a softmax regression from the normalised activity of the lowest
// layers, just before the label appears, to the class. It only picks wrong
// labels that are easy to confuse with the true one. It never classifies.
type guess struct {
	*sim.Component
	key              sim.Key
	layers           []*sim.Population
	features, logits tensor.Matrix
	errors           tensor.Panels
	weights, slope   tensor.Panels
	meanSquare       tensor.Panels

	// The batch under way.
	wrong, truth, classes []int
	// These are bound once, so that a step does not allocate.
	gather, judge, update func(lo, hi int)
}

func newGuess(c *sim.Component, layers []*sim.Population, classes int) *guess {
	g := &guess{Component: c, key: c.Key("draw"), layers: layers}
	features := 0
	for _, layer := range layers {
		features += layer.Size
	}
	c.Matrix("features", &g.features, features, sim.Unsaved)
	c.Matrix("logits", &g.logits, classes, sim.Unsaved)
	c.Panels("errors", &g.errors, c.MaxRows, classes, sim.Unsaved)
	c.Panels("slope", &g.slope, features, classes, sim.Unsaved)
	c.Panels("weights", &g.weights, features, classes, sim.WholeRun)
	c.Panels("mean square", &g.meanSquare, features, classes, sim.WholeRun)
	g.gather = g.gatherRows
	g.judge = g.judgeRows
	g.update = func(lo, hi int) {
		tensor.RMSProp(g.weights.Data[lo:hi], g.slope.Data[lo:], g.meanSquare.Data[lo:], guessRate, guessEpsilon, guessGain)
	}
	return g
}

func (g *guess) draw(wrong, truth, classes []int) {
	g.wrong = wrong
	g.truth = truth
	g.classes = classes
	g.features.Rows = len(truth)
	g.Pool.Split(len(truth), g.features.Cols, g.gather)
	g.Pool.Product(&g.logits, &g.features, &g.weights)
	g.Pool.Wait()
	g.Pool.Split(len(truth), 128*g.logits.Cols, g.judge)
	g.Pool.Outer(tensor.All, &g.slope, &g.features, &g.errors, false, g.update)
}

func (g *guess) gatherRows(lo, hi int) {
	for row := lo; row < hi; row++ {
		rest := g.features.Row(row)
		for _, layer := range g.layers {
			frame := layer.Latest()
			tensor.Scale(rest[:layer.Size], frame.Activity.Row(row), frame.Norm.At(row, 0))
			rest = rest[layer.Size:]
		}
	}
}

// judgeRows draws each wrong label, and notes the guess' own error.
func (g *guess) judgeRows(lo, hi int) {
	for row := lo; row < hi; row++ {
		logits := g.logits.Row(row)
		truth := g.truth[row]
		g.wrong[row] = drawOther(logits, g.classes, truth, g.Moment(g.key).At(int64(row)).Uniform())
		tensor.Softmax(logits)
		logits[truth]--
		g.errors.SetRow(row, logits, 1/float32(len(g.truth)))
	}
}

// drawOther samples the softmax over the classes but one, given a uniform number.
func drawOther(logits []float32, classes []int, excluded int, uniform float64) (drawn int) {
	top := float32(math.Inf(-1))
	for _, class := range classes {
		if class != excluded {
			top = max(top, logits[class])
		}
	}
	odds := func(class int) float64 { return math.Exp(float64(logits[class]-top) / guessTemperature) }
	total := 0.0
	for _, class := range classes {
		if class != excluded {
			total += odds(class)
		}
	}
	left := uniform * total
	for _, class := range classes {
		if class == excluded {
			continue
		}
		drawn = class
		left -= odds(class)
		if left < 0 {
			break
		}
	}
	return drawn
}
