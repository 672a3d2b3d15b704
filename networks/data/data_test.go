package data

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/etasim/etasim/internal/npy"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMNISTIsTheOriginal(t *testing.T) {
	for name, want := range map[string]string{
		"train-images-idx3": "6bbc9ace898e44ae57da46a324031adb", "train-labels-idx1": "a25bea736e30d166cdddb491f175f624",
		"t10k-images-idx3": "2646ac647ad5339dbf082846283269ea", "t10k-labels-idx1": "27ae3e4e09519cfbb04c329615203637",
	} {
		file, err := mnistFiles.Open("mnist/" + name + "-ubyte.gz")
		must(t, err)
		unzipped, err := gzip.NewReader(file)
		must(t, err)
		content, err := io.ReadAll(unzipped)
		if got := fmt.Sprintf("%x", md5.Sum(content)); err != nil || got != want {
			t.Errorf("%s has the sum %s, want %s; error %v", name, got, want, err)
		}
	}
}

func TestMNISTIsStandardisedAsInThePaper(t *testing.T) {
	var d Data
	d.SetDefaults()
	d.Validation = 1000
	set, err := d.Open()
	must(t, err)
	must(t, set.Load())
	image := make([]float32, set.Features)
	set.Test.Stimulus(image, 0, 0)
	if low, high := slices.Min(image), slices.Max(image); math.Abs(float64(low)+0.1307/0.3081) > 2e-4 || math.Abs(float64(high)-0.8693/0.3081) > 2e-4 {
		t.Errorf("pixels span %g to %g", low, high)
	}
	rows := slices.Concat(set.Train.rows, set.Validation.rows)
	slices.Sort(rows)
	if set.Classes != 10 || set.Test.Len() != 10_000 || set.Test.Label(0) != 7 || set.Validation.Len() != 1000 || len(rows) != 60_000 || len(slices.Compact(rows)) != 60_000 {
		t.Errorf("%d classes; %d, %d and %d rows", set.Classes, set.Train.Len(), set.Validation.Len(), set.Test.Len())
	}
}

func npyFile(kind, fortran, shape, body string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", kind, fortran, shape)
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + body
}

func readNPY(content string) ([]float32, error) {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
	a, err := arrayFile{"x", int64(len(content)), open, npy.ReadHeader}.array()
	if err != nil {
		return nil, err
	}
	return a.Floats()
}

func TestNumPyTypesAndOrders(t *testing.T) {
	for content, want := range map[string][]float32{
		npyFile("|u1", "False", "(2,)", "\x01\xff"):                             {1, 255},
		npyFile("|b1", "False", "(2,)", "\x01\x00"):                             {1, 0},
		npyFile(">i2", "False", "(2,)", "\x01\x00\xff\xff"):                     {256, -1},
		npyFile("<f2", "False", "(3,)", "\x00\x3e\x00\xc0\x01\x00"):             {1.5, -2, 0x1p-24},
		npyFile("<f8", "False", "(1,)", "\x00\x00\x00\x00\x00\x00\xf8\x3f"):     {1.5},
		npyFile("|i1", "True", "(2, 3)", "\x01\x04\x02\x05\x03\x06"):            {1, 2, 3, 4, 5, 6},
		npyFile("|u1", "True", "(2, 2, 2)", "\x00\x04\x02\x06\x01\x05\x03\x07"): {0, 1, 2, 3, 4, 5, 6, 7},
	} {
		if got, err := readNPY(content); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q reads as %v, want %v; error %v", content, got, want, err)
		}
	}
}

func TestHeadersReadAsNumPyReadsThem(t *testing.T) {
	const body = "\x01\x00\x02\x00\x03\x00\x04\x00\x05\x00\x06\x00"
	version3, err := os.ReadFile(filepath.Join("testdata", "version3.npy"))
	must(t, err)
	files := []string{string(version3)}
	for _, header := range []string{
		"{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3)}",
		"{'descr': '<i2', 'fortran_order': False, 'shape': (2L, 3L), }",
		`{"shape":(2,3,),"fortran_order":False,"descr":"<i2"}`,
	} {
		files = append(files, "\x93NUMPY\x01\x00"+string([]byte{byte(len(header)), 0})+header+body)
	}
	for _, content := range files {
		h, err := npy.ReadHeader(strings.NewReader(content))
		must(t, err)
		values, err := readNPY(content)
		if !slices.Equal(h.Shape, []int{2, 3}) || !slices.Equal(values, []float32{1, 2, 3, 4, 5, 6}) {
			t.Errorf("%q reads as %v of shape %v; error %v", content, values, h.Shape, err)
		}
	}
}

func TestBadArraysAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		npyFile("<f4", "False", "(2,)", "\x00\x00\x00\x00"):                   "is truncated",
		npyFile("|u1", "False", "(1,)", "\x00\x00"):                           "holds more",
		npyFile("<f4", "False", "(2, 1)", "\x00\x00\x00\x00\x00\x00\xc0\x7f"): "row 1, column 0 (counted from 0) is NaN",
		npyFile("|u1", "False", "(8589934592, 1)", "abcd"):                    "is truncated",
		npyFile("|O", "False", "(1,)", ""):                                    "not real numbers",
		npyFile("<f4", "False", "(4294967296, 4294967296)", ""):               "over the limit",
		npyFile("<f4", "False", "(0, 3)", ""):                                 "has no rows",
		"\x93NUMPY\x01\x00\x02\x00{}":                                         "bad header",
	} {
		if _, err := readNPY(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestBadDataSetsAreRefused(t *testing.T) {
	two := func(values string) string { return npyFile("|i1", "False", fmt.Sprintf("(%d,)", len(values)), values) }
	for want, change := range map[string]map[string]string{
		`has no array "y_test"`:                   {"y_test": ""},
		"want one label for each of the 2 rows":   {"y_train": two("\x00")},
		"row 1 (counted from 0) has the label -1": {"y_train": two("\x00\xff")},
		"has its true label":                      {"y_negative": two("\x01\x01")},
		"needs a second class":                    {"y_train": two("\x00\x00"), "y_test": two("\x00\x00")},
		"has shape [2], but":                      {"x_test": npyFile("|u1", "False", "(2, 2)", "abcd")},
	} {
		var content bytes.Buffer
		archive := zip.NewWriter(&content)
		for _, name := range arrayNames {
			member, changed := change[name]
			if !changed && name != "y_negative" {
				member = two("\x00\x01")
			}
			if member != "" {
				w, err := archive.Create(name + ".npy")
				must(t, err)
				fmt.Fprint(w, member)
			}
		}
		must(t, archive.Close())
		path := filepath.Join(t.TempDir(), "data.npz")
		must(t, os.WriteFile(path, content.Bytes(), 0o666))
		if _, err := (&Data{Source: &NPZ{path}}).Open(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzNPY(f *testing.F) {
	f.Add(npyFile("<i2", "True", "(1, 2)", "abcd"))
	f.Fuzz(func(t *testing.T, content string) {
		if values, err := readNPY(content); err == nil && len(values) > len(content) {
			t.Errorf("%d bytes gave %d values", len(content), len(values))
		}
	})
}
