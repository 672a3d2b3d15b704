package data

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/stat"

	"github.com/etasim/etasim/sim"
)

func folderWith(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return dir
}

// contents returns all that a data set holds, as text.
func contents(d *Data) (string, error) {
	set, err := d.Open()
	if err == nil {
		err = set.Load()
	}
	if err != nil {
		return "", err
	}
	text, x := strings.ToLower(fmt.Sprint(set.ClassNames)), make([]float32, set.Features)
	for _, split := range []Split{set.Train, set.Test} {
		for row := range split.Len() * set.Steps {
			split.Stimulus(x, row/set.Steps, row%set.Steps)
			text += fmt.Sprint(x, split.Label(row/set.Steps))
		}
		text += "|"
	}
	return text, nil
}

func readCSV(t testing.TB, text string, ignore ...string) (string, error) {
	path := filepath.Join(folderWith(t, map[string]string{"t.csv": text}), "t.csv")
	return contents(&Data{Source: &CSV{Path: path, TestPath: path, Label: "species", Ignore: ignore}})
}

const clean = "length,species,width\n1.5,Iris b,-2\n1234,iris a,0.25\n3e-1,Iris b,7\n"

func TestTablesAsPeopleSaveThemReadAlike(t *testing.T) {
	const rows = "[1.5 -2] 1[1234 0.25] 0[0.3 7] 1|"
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replaced(",", "\t", "\n", "\r\n"))
	must(t, err)
	for _, text := range []string{
		clean, "\ufeff" + clean, replaced("\n", "\r\n"), replaced("\n", "\r"), replaced(",", ";", ".", ","), replaced(",", "\t"), utf16,
		"\n" + replaced("\n", "\n\n,,\n"), "Flowers, 2026\n\n" + clean, "sep=;\n" + replaced(",", ";"), replaced(",", " , ", "\n", " \n"),
		replaced("species", "SPECIES"), replaced("\n", ",\n"), strings.TrimSpace(clean), replaced("Iris b,7", `"IRIS  B",7`),
	} {
		if got, err := readCSV(t, text); got != "[iris a iris b]"+rows+rows {
			t.Errorf("%q reads as %s; error %v", text, got, err)
		}
	}
	if got, err := readCSV(t, ",x,species\n0,1,10\n1,2,9.0\n2,3,9\n", ""); !strings.HasPrefix(got, "[9.0 10][1] 1[2] 0[3] 0|") {
		t.Errorf("numbered rows and numeric labels read as %s; error %v", got, err)
	}
}

func TestBadTablesAreRefusedWithTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		clean + "1,a\n":                             "line 5 has 2 cells, and the header has 3",
		"Title\n" + clean + "1,a,2,3\n":             "line 6 has 4 cells",
		clean + ",a,2\n":                            `line 5, column 1 ("length"): the value is missing`,
		clean + "NaN,a,2\n":                         "the value is missing",
		clean + "1,NA,2\n":                          `line 5, column 2 ("species"): the label is missing`,
		clean + "1,a,2 cm\n":                        `"2 cm" is not a plain number`,
		clean + "1,\"a":                             "line 5: extraneous or missing \"",
		"x;species\n1,5;a\n1.5;b\n":                 "has another decimal mark",
		"x;species\n1.234;a\n15;b\n":                "could mark thousands or decimals",
		"x,species\n\"1,234\",a\n15,b\n":            "could mark thousands or decimals",
		"x,specie\n1,a\n":                           `did you mean "specie"?`,
		"x,species,Species\n1,a,b\n":                "twice",
		"x,,species\n0,1,a\n1,2,b\n":                `ignore = [""]`,
		"x,species\n":                               "has no rows",
		"x,species\n" + strings.Repeat("1", 65<<20): "over the limit",
	} {
		if _, err := readCSV(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzCSV(f *testing.F) {
	f.Add(clean)
	f.Add("Title\nx;species\n1,5;a\n\n2;b")
	f.Fuzz(func(t *testing.T, text string) {
		want, err := readCSV(t, text)
		if err != nil || strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
			return
		}
		if got, err := readCSV(t, text+"\n\n"); got != want {
			t.Errorf("blank lines at the end turn %s into %s; error %v", want, got, err)
		}
	})
}

const (
	idxImages = "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x02\x00\x00\x00\x01\x01\x02\x03\x04"
	idxLabels = "\x00\x00\x0b\x01\x00\x00\x00\x02\x00\x01\x00\x00"
)

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	fmt.Fprint(w, text)
	must(t, w.Close())
	return out.String()
}

func TestFoldersOfIDXAndNPY(t *testing.T) {
	images, labels := npyFile("|u1", "False", "(2, 2, 1)", "\x01\x02\x03\x04"), npyFile("|i1", "False", "(2, 1)", "\x01\x00")
	idx := map[string]string{
		"train-images-idx3-ubyte.gz": gzipped(t, idxImages), "train-labels.idx1-ubyte": idxLabels, "README": "",
		"emnist-test-images": idxImages, "t10k-labels-idx1-ubyte": idxLabels, "t10k-labels-idx1-ubyte.gz": gzipped(t, idxLabels),
	}
	npy := &NPY{folderWith(t, map[string]string{"X_train.npy": images, "y_train.npy": labels, "x_test.npy": images, "y_test.npy": labels})}
	for _, source := range []Source{&IDX{folderWith(t, idx)}, npy} {
		if got, err := contents(&Data{Source: source}); got != "[][1 2] 1[3 4] 0|[1 2] 1[3 4] 0|" {
			t.Errorf("%T reads as %s; error %v", source, got, err)
		}
	}
	if got, err := contents(&Data{Source: npy, Frame: new(sim.Duration(1))}); !strings.HasPrefix(got, "[][1] 1[2] 1[3] 0[4] 0|") {
		t.Errorf("steps read as %s; error %v", got, err)
	}
	whole := idx["train-images-idx3-ubyte.gz"]
	for _, cut := range []int{4, 12} {
		idx["train-images-idx3-ubyte.gz"] = whole[:len(whole)-cut]
		if _, err := contents(&Data{Source: &IDX{folderWith(t, idx)}}); err == nil || !strings.Contains(err.Error(), "train-images-idx3-ubyte.gz") {
			t.Errorf("a truncated file gives %v", err)
		}
	}
}

func FuzzIDX(f *testing.F) {
	f.Add(idxImages)
	f.Fuzz(func(t *testing.T, content string) {
		a, err := openIDX(os.DirFS(folderWith(t, map[string]string{"x": content})), "x", "x")
		if err != nil || a.Bytes > 1<<20 {
			return
		}
		if values, err := a.Floats(); err == nil && len(values) != product(a.Shape) {
			t.Errorf("%d values for the shape %v", len(values), a.Shape)
		}
	})
}

func TestOnlyTrainingRowsSetTheScale(t *testing.T) {
	values, labels := make([]float32, 300), make([]int, 100)
	for row := range labels {
		values[3*row], values[3*row+1], values[3*row+2], labels[row] = float32(row*row), 1e6+float32(row%7), 5, row%2
	}
	d := &Data{Source: &Arrays{Train: FromFloats("x", values, 100, 3), TrainLabels: FromLabels(labels), Mixed: true}, Normalize: true}
	set, err := d.Open()
	must(t, err)
	must(t, set.Load())
	for feature, want := range []float64{1, 1, 0} {
		column, x := make([]float64, set.Train.Len()), make([]float32, 3)
		for row := range column {
			set.Train.Stimulus(x, row, 0)
			column[row] = float64(x[feature])
		}
		if mean, deviation := stat.PopMeanStdDev(column, nil); math.Abs(mean) > 0.02 || math.Abs(deviation-want) > 1e-5 {
			t.Errorf("feature %d has mean %g and deviation %g", feature, mean, deviation)
		}
	}
	d.SplitSeed = 1
	other, err := d.Open()
	must(t, err)
	if set.Test.Len() != 20 || slices.ContainsFunc(set.Test.rows, func(row int32) bool { return slices.Contains(set.Train.rows, row) }) || slices.Equal(other.Test.rows, set.Test.rows) {
		t.Errorf("the test rows are %v, and with another seed %v", set.Test.rows, other.Test.rows)
	}
}
