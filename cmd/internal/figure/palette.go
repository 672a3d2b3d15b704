package figure

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// All colours stay apart for readers with any common colour blindness.
var (
	// distinct is the palette of Okabe and Ito, without its yellow.
	distinct = ramp{0x0072b2, 0xd55e00, 0x009e73, 0xe69f00, 0xcc79a7, 0x56b4e9, 0x000000}
	graded   = ramp{0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xdac21b}
	amount   = ramp{0xffffff, 0x9ecae1, 0x3182bd, 0x08306b}
	signed   = ramp{0x2166ac, 0x92c5de, 0xffffff, 0xf4a582, 0xb2182b}
	guide    = color.Gray{Y: 0x99}
)

// ramp is a list of colours as 0xRRGGBB.
type ramp []uint32

// at blends the colours at a place from 0 to 1.
func (r ramp) at(place float64) color.NRGBA {
	place = min(max(place, 0), 1) * float64(len(r)-1)
	i := min(int(place), len(r)-2)
	blend := func(shift uint) uint8 {
		from, to := float64(r[i]>>shift&0xff), float64(r[i+1]>>shift&0xff)
		return uint8(from + (to-from)*(place-float64(i)) + 0.5)
	}
	return color.NRGBA{R: blend(16), G: blend(8), B: blend(0), A: 0xff}
}

// palette gives each series of a figure its look.
type palette struct {
	names          []string
	graded, paired bool
}

// of returns a series' line. Once the colours run out, dashes tell them apart.
func (p palette) of(name string) draw.LineStyle {
	i := slices.Index(p.names, name)
	if p.graded {
		return draw.LineStyle{Color: graded.at(float64(i) / float64(max(len(p.names)-1, 1))), Width: 1.3}
	}
	dashes := [][]vg.Length{nil, {4, 2}, {1, 2}}[i/len(distinct)]
	if p.paired {
		i, dashes = i/2, [][]vg.Length{nil, {3, 2}}[i%2]
	}
	return draw.LineStyle{Color: distinct.at(float64(i%len(distinct)) / float64(len(distinct)-1)), Width: 1.3, Dashes: dashes}
}

// swatch is a series' entry in a legend.
type swatch draw.LineStyle

func (s swatch) Thumbnail(c *draw.Canvas) {
	s.Width = 2
	c.StrokeLine2(draw.LineStyle(s), c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
}
