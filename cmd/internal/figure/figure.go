// Package figure draws figures of several panels as SVG.
package figure

import (
	"bytes"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Limits that keep a figure readable. Whoever exceeds them should say so.
const (
	MaxPanels = 24
	MaxSeries = 21
)

const (
	panelWidth, panelHeight = 225, 165 // points
)

var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

// Figure is a grid of panels with one legend.
type Figure struct {
	Name    string // of its file
	Title   string
	Caption string
	Panels  []Panel
	// Graded colours the series from dark to light, for those that have an order.
	Graded bool
	// Paired gives each two series one colour, and dashes the second.
	Paired bool
	// Wide gives each panel a row of its own.
	Wide bool
	// SameY gives all panels one range of y.
	SameY bool
	// Columns, if set, is the number of panels in a row.
	Columns int
}

// Panel is one pair of axes.
type Panel struct {
	Title, X, Y string
	Series      []Series
	Heat        *Heat
	// Rules and Levels are guide lines, at values of x and of y.
	Rules, Levels []float64
	// Floor makes the y axis include zero.
	Floor bool
	// WholeY leaves out the ticks of y that are not whole numbers.
	WholeY bool
	// XNames and YNames, if set, label the values 0, 1, ... of an axis.
	XNames, YNames []string

	// alsoSpans lists panels whose values the y axis must have room for.
	alsoSpans []Panel
}

// Series is a list of points. Low and High, if set, are intervals of Y.
type Series struct {
	Name            string
	X, Y, Low, High []float64
	Style           Style
}

// Style is how a series is drawn.
type Style uint8

// The styles.
const (
	Line     Style = iota // with a band
	Whiskers              // dots with bars
	Sideways              // the same, with X and Y changing places
	Raster                // small dots
	Dots                  // small and pale, for the values behind a mean
	Path                  // a line with a dot at its end
	Bars                  // a histogram, over evenly spaced X
)

// SVG draws the figure.
func (f *Figure) SVG() ([]byte, error) {
	var names []string
	for _, p := range f.Panels {
		for _, s := range p.Series {
			if !slices.Contains(names, s.Name) && len(names) < MaxSeries {
				names = append(names, s.Name)
			}
		}
	}
	panels := f.Panels[:min(len(f.Panels), MaxPanels)]
	tiles, size := f.layout(len(panels))
	width, height := size.X*vg.Length(tiles.Cols), size.Y*vg.Length(tiles.Rows)
	legendWidth := vg.Length(0)
	for i := 0; len(names) > 1 && i < len(names); i++ {
		legendWidth = max(legendWidth, 30+4.2*vg.Length(min(len(names[i]), 50)))
	}
	canvas := vgsvg.New(width+legendWidth, max(height, vg.Length(12*len(names)+20)))
	whole, colours := draw.New(canvas), palette{names, f.Graded, f.Paired}
	grid := draw.Crop(whole, 0, -legendWidth, whole.Max.Y-height, 0)
	for i, panel := range panels {
		if f.SameY {
			panel.alsoSpans = panels
		}
		panel.draw(tiles.At(grid, i%tiles.Cols, i/tiles.Cols), colours)
	}
	if len(names) > 1 {
		legend := plot.NewLegend()
		legend.Top, legend.Left, legend.TextStyle.Font, legend.ThumbnailWidth, legend.Padding = true, true, font.From(sans, 8), 16, 2
		for _, name := range names {
			legend.Add(name, swatch(colours.of(name)))
		}
		legend.Draw(draw.Crop(whole, width+6, 0, 0, -16))
	}
	var out bytes.Buffer
	_, err := canvas.WriteTo(&out)
	return out.Bytes(), err
}

func (f *Figure) layout(panels int) (draw.Tiles, vg.Point) {
	columns, size := min(panels, 3), vg.Point{X: panelWidth, Y: panelHeight}
	switch {
	case f.Wide:
		columns, size.X = 1, 3*panelWidth
	case f.Columns > 2 && panels > 2:
		columns = min(f.Columns, panels)
		size.X = min(size.X, 3.6*panelWidth/vg.Length(columns)) // or a page would shrink the text
	case panels == 4 || f.Columns > 0:
		columns, size.X = min(2, panels), 1.5*panelWidth
	case panels < 3:
		size = vg.Point{X: 1.5 * panelWidth, Y: 1.3 * panelHeight}
	}
	return draw.Tiles{Cols: columns, Rows: (panels + columns - 1) / columns, PadX: 12, PadY: 10, PadTop: 4, PadBottom: 4, PadLeft: 4, PadRight: 4}, size
}
