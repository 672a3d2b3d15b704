package figure

import (
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Heat is a grid of values, with a colour scale.
type Heat struct {
	X, Y   []float64   // the cells' centres, evenly spaced
	Values [][]float64 // [y][x]
	Label  string
	// Limit is the end of the scale. It starts at -Limit if Signed, and else at zero.
	Limit  float64
	Signed bool
	// Numbers writes each value, rounded, into its cell.
	Numbers bool
}

// edges returns the borders of evenly spaced cells.
func edges(centres []float64) (borders []float64) {
	step := 1.0
	if len(centres) > 1 {
		step = centres[1] - centres[0]
	}
	for i := range len(centres) + 1 {
		borders = append(borders, centres[0]+step*(float64(i)-0.5))
	}
	return borders
}

func (h *Heat) colour(value float64) color.Color {
	share := value / max(h.Limit, 1e-12)
	switch {
	case missing(share):
		return guide
	case h.Signed:
		return signed.at((share + 1) / 2)
	}
	return amount.at(share)
}

func (h *Heat) draw(c draw.Canvas, x, y func(float64) vg.Length) {
	xs, ys := edges(h.X), edges(h.Y)
	for row, values := range h.Values {
		for col, value := range values {
			// Cells overlap a little, so that no seam shows.
			cell := vg.Rectangle{Min: vg.Point{X: x(xs[col]), Y: y(ys[row])}, Max: vg.Point{X: x(xs[col+1]) + 0.3, Y: y(ys[row+1]) + 0.3}}
			c.SetColor(h.colour(value))
			c.Fill(cell.Path())
			if h.Numbers && value != 0 {
				style := draw.TextStyle{Color: color.Black, Font: font.From(sans, 7), XAlign: draw.XCenter, YAlign: draw.YCenter, Handler: plot.DefaultTextHandler}
				if value > h.Limit/2 {
					style.Color = color.White
				}
				c.FillText(style, vg.Point{X: x(h.X[col]), Y: y(h.Y[row])}, strconv.FormatFloat(math.Round(value), 'f', 0, 64))
			}
		}
	}
}

// drawScale draws the scale at the right, and returns the rest of the canvas.
func (h *Heat) drawScale(c draw.Canvas) draw.Canvas {
	const width, steps = 46, 32
	scale, low := &Heat{X: []float64{0}, Limit: h.Limit, Signed: h.Signed}, 0.0
	if h.Signed {
		low = -h.Limit
	}
	for i := range steps {
		value := low + (h.Limit-low)*(float64(i)+0.5)/steps
		scale.Y, scale.Values = append(scale.Y, value), append(scale.Values, []float64{value})
	}
	axes := newPlot(" ", " ", h.Label)
	axes.Add(marks{Panel: &Panel{Heat: scale}})
	axes.X.Tick.Marker, axes.X.Width = plot.ConstantTicks{{Label: " "}}, 0
	axes.X.Tick.Length = 0
	axes.Draw(draw.Crop(c, c.Size().X-width, 0, 0, 0))
	return draw.Crop(c, 0, -width-6, 0, 0)
}
