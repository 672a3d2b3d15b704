package data

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"io"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/image/draw"

	"github.com/etasim/etasim/sim"
)

// MaxPixels limits the size of an image file.
const MaxPixels = 1 << 27

// pixelFormat is how images become rows of features.
type pixelFormat struct {
	height, width, channels int
	// deep is set if any file has 16 bits for a value. Values then have fractions.
	deep       bool
	background string
	// mixed is set if some files are gray, and some are not.
	mixed bool
	// largest is the most pixels in one file.
	largest int
}

// format reads the header of each image, and settles what the description leaves open.
func (m *Images) format(paths []string, trained *Profile) (pixelFormat, error) {
	headers := make([]image.Config, len(paths))
	err := eachImage(paths, func(i int, file io.Reader) (err error) {
		headers[i], _, err = image.DecodeConfig(file)
		if pixels := headers[i].Width * headers[i].Height; err == nil && (pixels == 0 || pixels > MaxPixels) {
			return fmt.Errorf("has %d pixels (want 1 to %d)", pixels, MaxPixels)
		}
		return err
	})
	if err != nil {
		return pixelFormat{}, err
	}

	f := pixelFormat{height: headers[0].Height, width: headers[0].Width, channels: 1, background: m.Background}
	for _, header := range headers {
		if !isGray(header.ColorModel) {
			f.channels = 3
		}
		f.mixed = f.mixed || isGray(header.ColorModel) != isGray(headers[0].ColorModel)
		f.deep = f.deep || isDeep(header.ColorModel)
		f.largest = max(f.largest, header.Width*header.Height)
	}
	model := paths[0] + " has"
	if shape := trained.imageShape(); shape != nil {
		f.height, f.width, f.channels = shape[0], shape[1], shape[2]
		model = "the network was trained on"
	}
	f.channels = cmp.Or(map[string]int{"gray": 1, "rgb": 3}[m.Color], f.channels)
	if m.Size != nil {
		f.height, f.width = m.Size[0], m.Size[1]
	}
	for i, header := range headers {
		if m.Size == nil && (header.Height != f.height || header.Width != f.width) {
			return f, fmt.Errorf("%s has a height and width of [%d, %d], and %s [%d, %d]; a run on images scales them only if it has data.size",
				paths[i], header.Height, header.Width, model, f.height, f.width)
		}
	}
	if len(paths) > MaxValues/(f.height*f.width*f.channels) {
		return f, sim.Refuse("size", "%d images of [%d, %d] are over the limit of %d values", len(paths), f.height, f.width, MaxValues)
	}
	return f, nil
}

// imageShape returns the height, width and channels of the stimuli, or nil if
// there is no profile or they were not images.
func (p *Profile) imageShape() []int {
	switch {
	case p == nil:
		return nil
	case len(p.shape) == 2:
		return []int{int(p.shape[0]), int(p.shape[1]), 1}
	case len(p.shape) == 3 && (p.shape[2] == 1 || p.shape[2] == 3):
		return []int{int(p.shape[0]), int(p.shape[1]), int(p.shape[2])}
	}
	return nil
}

func isGray(model color.Model) bool {
	if palette, ok := model.(color.Palette); ok {
		return !slices.ContainsFunc(palette, func(c color.Color) bool {
			red, green, blue, _ := c.RGBA()
			return red != green || green != blue
		})
	}
	return model == color.GrayModel || model == color.Gray16Model
}

func isDeep(model color.Model) bool {
	return model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model
}

// eachImage opens the files on all cores. It returns the error of the first that has one.
func eachImage(paths []string, read func(i int, file io.Reader) error) error {
	failures := make([]error, runtime.GOMAXPROCS(0))
	var threads sync.WaitGroup
	for thread := range failures {
		first := thread * len(paths) / len(failures)
		end := (thread + 1) * len(paths) / len(failures)
		threads.Go(func() {
			for i := first; i < end && failures[thread] == nil; i++ {
				failures[thread] = readFile(paths[i], func(file io.Reader) error { return read(i, file) })
			}
		})
	}
	threads.Wait()
	return cmp.Or(failures...)
}

func readFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := read(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// array returns images as [image, row, column], with a last axis for colour if they have it.
func (f pixelFormat) array(name string, paths []string) *Array {
	a := &Array{Name: name, Shape: []int{len(paths), f.height, f.width}}
	if f.channels > 1 {
		a.Shape = append(a.Shape, f.channels)
	}
	a.Bytes = int64(product(a.Shape))
	if f.deep {
		a.Bytes *= 4
	}
	const decodingBytesPerPixel = 16
	a.Bytes += int64(runtime.GOMAXPROCS(0) * decodingBytesPerPixel * f.largest)
	a.Read = func() (Values, error) {
		if f.deep {
			floats, err := readPixels(f, paths, func(level uint16) float32 { return float32(level) / 257 })
			return Values{Floats: floats}, err
		}
		bytes, err := readPixels(f, paths, func(level uint16) uint8 { return uint8((int(level) + 128) / 257) })
		return Values{Bytes: bytes}, err
	}
	return a
}

// readPixels decodes the images. A level runs from 0 to 65535.
func readPixels[T number](f pixelFormat, paths []string, value func(level uint16) T) ([]T, error) {
	features := f.height * f.width * f.channels
	values := make([]T, len(paths)*features)
	return values, eachImage(paths, func(i int, file io.Reader) error {
		picture, err := f.decode(file)
		if err != nil {
			return err
		}
		row := values[i*features:][:0]
		for y := range f.height {
			for x := range f.width {
				c := picture.RGBA64At(x, y)
				if f.channels == 3 {
					row = append(row, value(c.R), value(c.G), value(c.B))
				} else {
					row = append(row, value(luma(c)))
				}
			}
		}
		return nil
	})
}

// luma weighs the colours as ITU-R BT.601 does, in 65536ths.
func luma(c color.RGBA64) uint16 {
	return uint16((19595*uint32(c.R) + 38470*uint32(c.G) + 7471*uint32(c.B) + 1<<15) >> 16)
}

// decode returns an opaque image of the format's size.
func (f pixelFormat) decode(file io.Reader) (image.RGBA64Image, error) {
	source, _, err := image.Decode(file)
	if err != nil {
		return nil, err
	}
	bounds := image.Rect(0, 0, f.width, f.height)
	var canvas draw.RGBA64Image = image.NewRGBA(bounds)
	if f.deep {
		canvas = image.NewRGBA64(bounds)
	}
	// Every image of the two formats has the method.
	if !source.(interface{ Opaque() bool }).Opaque() {
		background, given := map[string]image.Image{"black": image.Black, "white": image.White}[f.background]
		if !given {
			return nil, errors.New(`has transparent pixels; set data.background to "black" or "white"`)
		}
		draw.Draw(canvas, bounds, background, image.Point{}, draw.Src)
	}
	if source.Bounds() == bounds {
		draw.Draw(canvas, bounds, source, image.Point{}, draw.Over)
	} else {
		// The kernel widens as it shrinks an image, so fine patterns leave no false ones.
		draw.BiLinear.Scale(canvas, bounds, source, source.Bounds(), draw.Over, nil)
	}
	return canvas, nil
}
