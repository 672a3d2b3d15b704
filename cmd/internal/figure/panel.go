package figure

import (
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
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Title.TextStyle.Font, p.BackgroundColor = font.From(sans, 9), color.White
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = font.From(sans, 8), font.From(sans, 7)
		axis.Label.Padding, axis.Tick.Length, axis.Padding, axis.Tick.Marker = 2, 3, 3, plot.TickerFunc(roundTicks)
	}
	return p
}

// roundTicks steps by 1, 2 or 5 times a power of ten.
func roundTicks(low, high float64) (ticks []plot.Tick) {
	unit := math.Pow(10, math.Floor(math.Log10((high-low)/6)))
	step := unit * []float64{1, 2, 5, 10}[slices.IndexFunc([]float64{1, 2, 5, math.Inf(1)}, func(m float64) bool { return (high-low)/(unit*m) <= 6 })]
	for i := range 8 {
		if value := (math.Ceil(low/step-1e-9)+float64(i))*step + 0; value <= high+step*1e-9 {
			ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 7, 64)})
		}
	}
	return ticks
}

func name(axis *plot.Axis, names []string) {
	if names == nil {
		return
	}
	var ticks []plot.Tick
	for i := 0; i < len(names); i += 1 + len(names)/25 {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: names[i]})
	}
	axis.Tick.Marker, axis.Min, axis.Max = plot.ConstantTicks(ticks), -0.5, float64(len(names))-0.5
}

func (p *Panel) draw(c draw.Canvas, colours palette) {
	axes := newPlot(p.Title, p.X, p.Y)
	axes.Add(marks{p, colours})
	name(&axes.X, p.XNames)
	name(&axes.Y, p.YNames)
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
	xs, ys := slices.Clone(m.Rules), slices.Clone(m.Levels)
	for _, s := range m.Series {
		if values := slices.Concat(s.Y, s.Low, s.High); s.Style == Sideways {
			xs, ys = append(xs, values...), append(ys, s.X...)
		} else {
			xs, ys = append(xs, s.X...), append(ys, values...)
		}
	}
	if m.Floor {
		ys = append(ys, 0)
	}
	if m.Heat != nil {
		xs, ys = edges(m.Heat.X), edges(m.Heat.Y)
	}
	left, right = span(xs)
	bottom, top = span(ys)
	return left, right, bottom, top
}

func span(values []float64) (low, high float64) {
	if values = slices.DeleteFunc(values, missing); len(values) == 0 {
		return 0, 1
	}
	low, high = slices.Min(values), slices.Max(values)
	margin := max((high-low)/50, 1e-5*max(-low, high), 1e-12)
	return low - margin, high + margin
}

func missing(x float64) bool { return x-x != 0 }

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

func (s *Series) draw(c draw.Canvas, at func(x, y float64) vg.Point, line draw.LineStyle) {
	var points, lows, highs []vg.Point
	for i := range s.X {
		if !missing(s.X[i] + s.Y[i]) {
			points = append(points, at(s.X[i], s.Y[i]))
		}
		if s.Low != nil && !missing(s.X[i]+s.Low[i]+s.High[i]) {
			lows, highs = append(lows, at(s.X[i], s.Low[i])), append(highs, at(s.X[i], s.High[i]))
		}
	}
	dots := points
	switch s.Style {
	case Line, Path:
		pale := color.NRGBAModel.Convert(line.Color).(color.NRGBA)
		pale.A = 0x24
		slices.Reverse(highs)
		c.FillPolygon(pale, append(lows, highs...))
		c.StrokeLines(line, points)
		if dots = nil; s.Style == Path || len(points) == 1 {
			dots = points[max(0, len(points)-1):]
		}
	case Whiskers, Sideways:
		for i := range lows {
			c.StrokeLines(draw.LineStyle{Color: line.Color, Width: 1}, []vg.Point{lows[i], highs[i]})
		}
	case Raster:
		var ticks vg.Path
		for _, point := range points {
			ticks.Move(point)
			ticks.Line(point.Add(vg.Point{Y: 1.4}))
		}
		c.SetLineStyle(draw.LineStyle{Color: line.Color, Width: 0.7})
		c.Stroke(ticks)
		dots = nil
	}
	for _, point := range dots {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: line.Color, Radius: 2.2, Shape: draw.CircleGlyph{}}, point)
	}
}
