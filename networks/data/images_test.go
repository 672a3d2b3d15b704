package data_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/data"
)

// picture returns an image of two rows, whose first pixel has the colour and whose others are black.
func picture(width int, first color.Color) image.Image {
	bounds := image.Rect(0, 0, width, 2)
	canvas := map[color.Model]interface {
		image.Image
		Set(x, y int, c color.Color)
	}{color.GrayModel: image.NewGray(bounds), color.Gray16Model: image.NewGray16(bounds), color.NRGBAModel: image.NewNRGBA(bounds)}
	for model, m := range canvas {
		if model.Convert(first) != first {
			continue
		}
		for i := range 2 * width {
			m.Set(i%width, i/width, color.Black)
		}
		m.Set(0, 0, first)
		return m
	}
	panic("no such model")
}

// imageFolder writes images as their names say. Without an image, a file has text.
func imageFolder(t *testing.T, files map[string]image.Image) string {
	folder := t.TempDir()
	for name, m := range files {
		content := new(bytes.Buffer)
		switch {
		case m == nil:
			content.WriteString("text")
		case strings.HasSuffix(name, ".JPG"):
			testkit.Must(t, jpeg.Encode(content, m, &jpeg.Options{Quality: 100}))
		default:
			testkit.Must(t, png.Encode(content, m))
		}
		testkit.Must(t, os.MkdirAll(filepath.Join(folder, filepath.Dir(name)), 0o777))
		testkit.Must(t, os.WriteFile(filepath.Join(folder, name), content.Bytes(), 0o666))
	}
	return folder
}

func readImages(source *data.Images) (data.Arrays, []float32, error) {
	arrays, err := source.Open()
	if err != nil {
		return arrays, nil, err
	}
	values, err := arrays.Train.Floats()
	return arrays, values, err
}

func TestAFolderOfImagesGivesClassesAndPixels(t *testing.T) {
	folder := imageFolder(t, map[string]image.Image{
		"10/a.png": picture(3, color.Gray{Y: 200}), "2/deeper/b.JPG": picture(3, color.Gray{Y: 100}),
		"README.txt": nil, ".DS_Store": nil, "2/._b.JPG": nil, "2/Thumbs.db": nil, ".ipynb_checkpoints/c.png": nil,
	})
	arrays, values, err := readImages(&data.Images{Path: folder})
	testkit.Must(t, err)
	labels, _ := arrays.TrainLabels.Floats()
	if !slices.Equal(arrays.ClassNames, []string{"2", "10"}) || !slices.Equal(labels, []float32{0, 1}) || !slices.Equal(arrays.Train.Shape, []int{2, 2, 3}) {
		t.Errorf("classes %v, labels %v, shape %v", arrays.ClassNames, labels, arrays.Train.Shape)
	}
	if !slices.Equal(values[6:], []float32{200, 0, 0, 0, 0, 0}) || math.Abs(float64(values[0])-100) > 2 {
		t.Errorf("the pixels are %v", values)
	}
}

func TestPixelsOfEveryKind(t *testing.T) {
	orange := color.NRGBA{R: 255, G: 100, A: 255}
	for name, c := range map[string]struct {
		source data.Images
		image  image.Image
		want   []float32
	}{
		"colour":      {data.Images{}, picture(1, orange), []float32{255, 100, 0, 0, 0, 0}},
		"as gray":     {data.Images{Color: "gray"}, picture(1, orange), []float32{135, 0}}, // 0.299·255 + 0.587·100
		"as colour":   {data.Images{Color: "rgb"}, picture(1, color.Gray{Y: 7}), []float32{7, 7, 7, 0, 0, 0}},
		"16 bits":     {data.Images{}, picture(1, color.Gray16{Y: 100}), []float32{100.0 / 257, 0}},
		"scaled":      {data.Images{Size: &[2]int{1, 1}}, picture(2, color.Gray{Y: 200}), []float32{50}},
		"transparent": {data.Images{Color: "gray", Background: "white"}, picture(1, color.NRGBA{}), []float32{255, 0}},
	} {
		c.source.Path = imageFolder(t, map[string]image.Image{"a/1.png": c.image})
		_, got, err := readImages(&c.source)
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestGrayAndColourTogetherAreDoubted(t *testing.T) {
	folder := imageFolder(t, map[string]image.Image{"x/a.png": picture(2, color.Gray{}), "y/b.png": picture(2, color.NRGBA{R: 9, A: 255})})
	settings := []string{fmt.Sprintf("data={kind='images', path='%s', test_path='%s'}", folder, folder)}
	testkit.Refused(t, "mnist", settings, "data.color")
	testkit.Start(t, 1, "mnist", append(settings, "data.color=gray", "data.overlap=true")...)
}

func TestFoldersOfImagesThatAreRefused(t *testing.T) {
	small := picture(2, color.Gray{})
	for words, files := range map[string]map[string]image.Image{
		"b.png data.size":       {"x/a.png": small, "y/b.png": picture(3, color.Gray{})},
		"a.png subfolder":       {"a.png": small, "y/b.png": small},
		"splits test_path":      {"train/x/a.png": small, "Test/x/b.png": small},
		"b.tif convert":         {"x/a.png": small, "x/b.tif": nil},
		"b.png format":          {"x/a.png": small, "x/b.png": nil},
		"a.png data.background": {"x/a.png": picture(2, color.NRGBA{A: 9})},
		"PNG JPEG":              {"x/a.txt": nil},
	} {
		_, _, err := readImages(&data.Images{Path: imageFolder(t, files)})
		testkit.Mentions(t, err, strings.Fields(words)...)
	}
}
