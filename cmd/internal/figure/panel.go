package figure

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func newPlot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = color.White
	p.Title.Text = title
	p.Title.TextStyle.Font = font.From(sans, 9)
	p.X.Label.Text = x
	p.Y.Label.Text = y
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Padding = 3
		axis.Label.TextStyle.Font = font.From(sans, 8)
		axis.Label.Padding = 2
		axis.Tick.Label.Font = font.From(sans, 7)
		axis.Tick.Length = 3
		axis.Tick.Marker = plot.TickerFunc(roundTicks)
	}
	return p
}

// mostSteps is the most gaps between the ticks of an axis.
const mostSteps = 6

// roundTicks steps by 1, 2 or 5 times a power of ten.
func roundTicks(low, high float64) (ticks []plot.Tick) {
	least := (high - low) / mostSteps
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	step := 10 * unit
	for _, factor := range []float64{5, 2, 1} {
		if factor*unit >= least {
			step = factor * unit
		}
	}
	first := math.Ceil(low/step - 1e-9)
	for i := range mostSteps + 2 {
		value := (first+float64(i))*step + 0 // adding 0 turns -0 into 0
		if value <= high+step*1e-9 {
			ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 7, 64)})
		}
	}
	return ticks
}

func wholeTicks(low, high float64) []plot.Tick {
	return slices.DeleteFunc(roundTicks(low, high), func(t plot.Tick) bool { return math.Abs(t.Value-math.Round(t.Value)) > 1e-9 })
}

// nameTicks labels the values 0, 1, ... of an axis.
func nameTicks(axis *plot.Axis, names []string) {
	if names == nil {
		return
	}
	var ticks []plot.Tick
	for i := 0; i < len(names); i += 1 + len(names)/25 {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: names[i]})
	}
	axis.Tick.Marker = plot.ConstantTicks(ticks)
	axis.Min = -0.5
	axis.Max = float64(len(names)) - 0.5
}

func (p *Panel) draw(c draw.Canvas, colours palette) {
	axes := newPlot(p.Title, p.X, p.Y)
	axes.Add(marks{p, colours})
	if p.WholeY {
		axes.Y.Tick.Marker = plot.TickerFunc(wholeTicks)
	}
	nameTicks(&axes.X, p.XNames)
	nameTicks(&axes.Y, p.YNames)
	if p.Heat != nil {
		c = p.Heat.drawScale(c)
	}
	axes.Draw(c)
}

// marks draws a panel's contents. Unlike the library's plotters, it passes
// over points that are missing.
type marks struct {
	*Panel
	colours palette
}

func (m marks) DataRange() (left, right, bottom, top float64) {
	xs := slices.Clone(m.Rules)
	ys := slices.Clone(m.Levels)
	for _, s := range m.Series {
		places := s.X
		values := slices.Concat(s.Y, s.Low, s.High)
		if s.Style == Sideways {
			places, values = values, places
		}
		xs = append(xs, places...)
		ys = append(ys, values...)
	}
	for _, other := range m.alsoSpans {
		for _, s := range other.Series {
			ys = slices.Concat(ys, s.Y, s.Low, s.High)
		}
	}
	if m.Floor {
		ys = append(ys, 0)
	}
	if m.Heat != nil {
		xs = edges(m.Heat.X)
		ys = edges(m.Heat.Y)
	}
	left, right = span(xs)
	bottom, top = span(ys)
	return left, right, bottom, top
}

// span returns the range of an axis that holds the values, with a margin.
func span(values []float64) (low, high float64) {
	values = slices.DeleteFunc(values, missing)
	if len(values) == 0 {
		return 0, 1
	}
	low = slices.Min(values)
	high = slices.Max(values)
	margin := max((high-low)/50, 1e-5*max(-low, high), 1e-12)
	if low == high { // a lone value gets a plain axis around it
		margin = cmp.Or(math.Abs(low)/10, 1)
	}
	return low - margin, high + margin
}

func missing(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

func (m marks) Plot(c draw.Canvas, axes *plot.Plot) {
	x, y := axes.Transforms(&c)
	if m.Heat != nil {
		m.Heat.draw(c, x, y)
	}
	dotted := draw.LineStyle{Color: guide, Width: 0.6, Dashes: []vg.Length{2, 2}}
	for _, rule := range m.Rules {
		c.StrokeLine2(dotted, x(rule), c.Min.Y, x(rule), c.Max.Y)
	}
	for _, level := range m.Levels {
		c.StrokeLine2(dotted, c.Min.X, y(level), c.Max.X, y(level))
	}
	for _, s := range m.Series {
		at := func(a, b float64) vg.Point { return vg.Point{X: x(a), Y: y(b)} }
		if s.Style == Sideways {
			at = func(a, b float64) vg.Point { return vg.Point{X: x(b), Y: y(a)} }
		}
		if slices.Contains(m.colours.names, s.Name) {
			s.draw(c, at, m.colours.of(s.Name))
		}
	}
}
