package figure

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// placer finds a point's place on the canvas.
type placer func(x, y float64) vg.Point

func (s *Series) draw(c draw.Canvas, at placer, line draw.LineStyle) {
	var points, lows, highs []vg.Point
	for i := range s.X {
		if !missing(s.X[i] + s.Y[i]) {
			points = append(points, at(s.X[i], s.Y[i]))
		}
		if s.Low != nil && !missing(s.X[i]+s.Low[i]+s.High[i]) {
			lows = append(lows, at(s.X[i], s.Low[i]))
			highs = append(highs, at(s.X[i], s.High[i]))
		}
	}
	const large, small = 2.2, 1
	switch s.Style {
	case Line, Path:
		slices.Reverse(highs)
		c.FillPolygon(pale(line.Color, 0x24), append(lows, highs...))
		c.StrokeLines(line, points)
		if s.Style == Path || len(points) == 1 {
			drawDots(c, points[max(0, len(points)-1):], line.Color, large)
		}
	case Whiskers, Sideways:
		for i := range lows {
			c.StrokeLines(draw.LineStyle{Color: line.Color, Width: 1}, []vg.Point{lows[i], highs[i]})
		}
		drawDots(c, points, line.Color, large)
	case Dots:
		drawDots(c, points, pale(line.Color, 0x80), small)
	case Raster:
		drawTicks(c, points, line.Color)
	case Bars:
		outline := s.outline(at)
		c.FillPolygon(pale(line.Color, 0x40), outline)
		c.StrokeLines(draw.LineStyle{Color: line.Color, Width: 0.8}, outline)
	}
}

func pale(colour color.Color, opacity uint8) color.NRGBA {
	c := color.NRGBAModel.Convert(colour).(color.NRGBA)
	c.A = opacity
	return c
}

func drawDots(c draw.Canvas, points []vg.Point, colour color.Color, radius vg.Length) {
	for _, point := range points {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: colour, Radius: radius, Shape: draw.CircleGlyph{}}, point)
	}
}

// drawTicks draws one path, which keeps a raster's file small. A few get longer ticks.
func drawTicks(c draw.Canvas, points []vg.Point, colour color.Color) {
	half := vg.Point{Y: 0.7}
	if len(points) < 500 {
		half.Y = 2.5
	}
	var ticks vg.Path
	for _, point := range points {
		ticks.Move(point.Sub(half))
		ticks.Line(point.Add(half))
	}
	c.SetLineStyle(draw.LineStyle{Color: colour, Width: 0.7})
	c.Stroke(ticks)
}

// outline goes from the floor over the tops of a histogram's bars, and back down.
func (s *Series) outline(at placer) []vg.Point {
	half := (s.X[1] - s.X[0]) / 2
	points := []vg.Point{at(s.X[0]-half, 0)}
	for i, x := range s.X {
		points = append(points, at(x-half, s.Y[i]), at(x+half, s.Y[i]))
	}
	return append(points, at(s.X[len(s.X)-1]+half, 0))
}
