package data

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/sim"
)

// tableOf describes a table, with the defaults of TOML.
func tableOf(path string) (*Data, *CSV) {
	d := sim.Defaults[Data]()
	table := &CSV{Path: path, Label: "label", Nested: true}
	d.Source = table
	return d, table
}

// csvOf writes a table whose rows come from a function.
func csvOf(t *testing.T, header string, rows int, row func(i int) string) string {
	lines := []string{header}
	for i := range rows {
		lines = append(lines, row(i))
	}
	return filepath.Join(folderWith(t, map[string]string{"t.csv": strings.Join(lines, "\n")}), "t.csv")
}

func load(t *testing.T, d *Data) *Set {
	t.Helper()
	set, err := d.Open()
	must(t, err)
	must(t, set.Load())
	return set
}

// doubted checks that a set has a doubt with the given words, or none without any.
func doubted(t *testing.T, d *Data, words ...string) {
	t.Helper()
	doubts := load(t, d).Doubts()
	if (doubts == nil) != (len(words) == 0) {
		t.Fatalf("the doubts are %v, want %q", doubts, words)
	}
	for _, word := range words {
		if !strings.Contains(doubts.Error(), word) {
			t.Errorf("the doubts are %v, want %q", doubts, word)
		}
	}
}

// asStored returns the values of a table, unscaled and undivided.
func asStored(t *testing.T, path string, change func(*CSV)) []float32 {
	t.Helper()
	d, table := tableOf(path)
	table.TestPath = path
	change(table)
	return load(t, d).Train.file.values.Floats
}

func TestARowIndexIsLeftOut(t *testing.T) {
	paths := []string{"testdata/index.parquet", "testdata/named-index.parquet"}
	for _, name := range []string{"", `""`, "Unnamed: 0"} {
		rows := []string{"7,1.5,a", "8,-2,b", "20,3,a"}
		paths = append(paths, csvOf(t, name+",x,label", 3, func(i int) string { return rows[i] }))
	}
	for _, path := range paths {
		if got := asStored(t, path, func(*CSV) {}); !slices.Equal(got, []float32{1.5, -2, 3}) {
			t.Errorf("%s reads as %v", path, got)
		}
		if got := asStored(t, path, func(c *CSV) { c.KeepIndex = true }); len(got) != 6 || !slices.Contains(got, 20) {
			t.Errorf("with its index, %s reads as %v", path, got)
		}
	}
}

func TestEveryTypeOfColumnIsAFeature(t *testing.T) {
	want := []float32{
		1.5, 40.5, 40.25, 4e9, 1, 1, 2, 5, 6,
		-0.25, -0.5, -1.75, 1, 0, 3, 4, 7, 8,
	}
	if got := asStored(t, "testdata/types.parquet", func(*CSV) {}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := asStored(t, "testdata/types.parquet", func(c *CSV) { c.Nested = false }); len(got) != 10 {
		t.Errorf("without lists and structs, got %v", got)
	}
	flags := csvOf(t, "a,b,label", 2, func(i int) string { return []string{"True,FALSE,x", "false,TRUE,y"}[i] })
	if got := asStored(t, flags, func(*CSV) {}); !slices.Equal(got, []float32{1, 0, 0, 1}) {
		t.Errorf("true and false read as %v", got)
	}
	ragged, _ := tableOf("testdata/ragged.parquet")
	if _, err := ragged.Open(); err == nil || !strings.Contains(err.Error(), `row 2, column 1 ("list"): the list has another length`) {
		t.Errorf("lists of two lengths give %v", err)
	}
}

func TestAColumnThatNumbersTheRowsIsDoubted(t *testing.T) {
	const rows = 60
	random := rand.New(rand.NewPCG(1, 2))
	shuffled := random.Perm(rows)
	tableWith := func(id func(i int) int) (*Data, *CSV) {
		return tableOf(csvOf(t, "id,x,label", rows, func(i int) string { return fmt.Sprint(id(i), ",", random.Float64(), ",", i%2) }))
	}
	for _, id := range []func(int) int{
		func(i int) int { return i },
		func(i int) int { return 2026_000_000 + i*i },
		func(i int) int { return 1 + shuffled[i] },
	} {
		d, table := tableWith(id)
		doubted(t, d, `the column "id"`, "data.ignore", "data.keep_index")
		table.KeepIndex = true
		doubted(t, d)
		table.KeepIndex = false
		table.Ignore = []string{"id"}
		doubted(t, d)
	}
	for _, count := range []func(int) int{
		func(int) int { return random.IntN(rows) },
		func(int) int { return random.IntN(1e6) },
	} {
		d, _ := tableWith(count)
		doubted(t, d)
	}
}

func TestLabelsThatDifferInCaseAreDoubted(t *testing.T) {
	genotypes := []string{"AA", "Aa", "bb"}
	d, table := tableOf(csvOf(t, "x,label", 60, func(i int) string { return fmt.Sprint(i, ".5,", genotypes[i%3]) }))
	doubted(t, d, `"AA" and "Aa"`, "data.label_case")
	for choice, want := range map[string][]string{"significant": genotypes, "ignored": {"AA", "bb"}} {
		table.LabelCase = choice
		doubted(t, d)
		if got := load(t, d).ClassNames; !slices.Equal(got, want) {
			t.Errorf("with case %s, the classes are %v", choice, got)
		}
	}
}

func TestALabelWithALineBreakIsDoubted(t *testing.T) {
	d, _ := tableOf(csvOf(t, "x,label", 40, func(i int) string { return fmt.Sprint(i, ".5,", []string{"a", "\"b\nc\""}[i%2]) }))
	doubted(t, d, `"b\nc"`, "control character")
}

func float64File(fortran, shape string, values []float64) string {
	body, _ := binary.Append(nil, binary.LittleEndian, values)
	return npyFile("<f8", fortran, shape, string(body))
}

func TestALargeOffsetChangesNothing(t *testing.T) {
	const rows = 50
	value := func(row, feature int, offset float64) float64 { return offset + math.Sin(float64(row*(feature+1))) }
	sources := func(offset float64) []Source {
		_, table := tableOf(csvOf(t, "a,b,label", rows, func(i int) string {
			return fmt.Sprintf("%.6f,%.6f,%d", value(i, 0, offset), value(i, 1, offset), i%2)
		}))
		var byRow, byColumn, labels []float64
		for i := range 2 * rows {
			byRow = append(byRow, value(i/2, i%2, offset))
			byColumn = append(byColumn, value(i%rows, i/rows, offset))
			labels = append(labels, float64(i%2))
		}
		folder := func(stimuli string) Source {
			return &NPY{folderWith(t, map[string]string{"x_train.npy": stimuli, "y_train.npy": float64File("False", "(50,)", labels[:rows])})}
		}
		return []Source{table, folder(float64File("False", "(50, 2)", byRow)), folder(float64File("True", "(50, 2)", byColumn))}
	}
	plain := sources(0)
	for i, source := range sources(1.7e9) {
		want := load(t, &Data{Source: plain[i], Normalize: true})
		got := load(t, &Data{Source: source, Normalize: true})
		again, err := got.description.OpenFor(got.Profile(false))
		must(t, err)
		must(t, again.Load())
		for _, set := range []*Set{got, again} {
			for row := range want.Test.Len() {
				var a, b [2]float32
				want.Test.Stimulus(a[:], row, 0)
				set.Test.Stimulus(b[:], row, 0)
				if math.Hypot(float64(a[0]-b[0]), float64(a[1]-b[1])) > 1e-4 {
					t.Fatalf("source %d has the stimulus %v, and without the offset %v", i, b, a)
				}
			}
		}
	}
}

// arraysOf describes random stimuli of four features with the given labels.
func arraysOf(train, test []int, scale float32) *Data {
	random := rand.New(rand.NewPCG(3, 4))
	stimuli := func(labels []int) *Array {
		values := make([]float32, 4*len(labels))
		for i := range values {
			values[i] = float32(random.NormFloat64())
			if i%4 == 0 {
				values[i] *= scale
			}
		}
		return FromFloats("x", values, len(labels), 4)
	}
	d := sim.Defaults[Data]()
	d.Source = &Arrays{Train: stimuli(train), TrainLabels: FromLabels(train), Test: stimuli(test), TestLabels: FromLabels(test)}
	return d
}

func TestMixedScalesAreDoubted(t *testing.T) {
	labels := slices.Repeat([]int{0, 1}, 50)
	doubted(t, arraysOf(labels, labels, 3))
	d := arraysOf(labels, labels, 1000)
	doubted(t, d, "data.per_feature")
	for _, choice := range []bool{true, false} {
		d.PerFeature = &choice
		doubted(t, d)
	}
}

func TestClassesAreTheLabelsThatOccur(t *testing.T) {
	var letters []int
	for letter := range 26 {
		letters = append(letters, letter+1)
	}
	d := arraysOf(letters, letters, 1)
	set := load(t, d)
	if set.Classes != 26 || set.Test.Label(0) != 0 || set.ClassNames[0] != "1" || set.ClassNames[25] != "26" {
		t.Errorf("%d classes, named %v", set.Classes, set.ClassNames)
	}
	d.Renumber = false
	if set := load(t, d); set.Classes != 27 || set.Test.Label(0) != 1 {
		t.Errorf("without renumbering there are %d classes", set.Classes)
	}
}

func TestAClassThatIsOnlyTestedIsDoubted(t *testing.T) {
	doubted(t, arraysOf([]int{0, 1, 2}, []int{0, 1}, 1))
	doubted(t, arraysOf([]int{0, 1, 2}, []int{1, 2, 3}, 1), `class "3"`, "no training rows")
	d := arraysOf([]int{0, 2}, []int{0, 1, 2}, 1)
	doubted(t, d, `class "1"`, "data.classes")
	d.Classes = new(3)
	doubted(t, d)
}

func TestALimitThatDropsClassesIsDoubted(t *testing.T) {
	mixed := slices.Repeat([]int{0, 1, 2}, 100)
	limited := func(labels []int, train, test int) *Data {
		d := arraysOf(labels, labels, 1)
		d.TrainLimit = &train
		d.TestLimit = &test
		return d
	}
	doubted(t, limited(slices.Sorted(slices.Values(mixed)), 100, 30), "train_limit: the limit has dropped classes", "test_limit: the limit")
	doubted(t, limited(mixed, 100, 30))
	// Two rows cannot have three classes, in any order.
	doubted(t, limited(mixed, 100, 2))
	if got := load(t, limited(mixed, 100, 2)).Warnings(); len(got) != 1 || !strings.Contains(got[0], "test_limit") {
		t.Errorf("the warnings are %q", got)
	}
}

// All that was allocated, freed or not, bounds the peak.
func TestTheEstimateOfMemoryCoversManyNarrowRows(t *testing.T) {
	const rows = 300_000
	shape := fmt.Sprintf("(%d,)", rows)
	column := npyFile("|u1", "False", shape, strings.Repeat("\x00\x01", rows/2))
	d := sim.Defaults[Data]()
	d.Source = &NPY{folderWith(t, map[string]string{"x_train.npy": column, "y_train.npy": column})}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	set := load(t, d)
	set.Profile(true)
	runtime.ReadMemStats(&after)
	allocated := int64(after.TotalAlloc - before.TotalAlloc)
	if set.Bytes() < allocated || set.Bytes() > allocated*3/2 {
		t.Errorf("estimated %d bytes, and allocated %d", set.Bytes(), allocated)
	}
}

func TestAColumnThatNamesTheAnimalsIsPointedOut(t *testing.T) {
	for animalsPerLabel, want := range map[int]int{6: 1, 0: 0} {
		d, _ := tableOf(csvOf(t, "mouse,x,label", 120, func(i int) string {
			label := i / 12 % 2 // each animal has rows of both
			if animalsPerLabel > 0 {
				label = i % 12 / animalsPerLabel
			}
			return fmt.Sprint(i%12, ",", math.Sin(float64(i)), ",", label)
		}))
		if got := load(t, d).Warnings(); len(got) != want || want > 0 && !strings.Contains(got[0], `the column "mouse"`) {
			t.Errorf("the warnings are %q", got)
		}
	}
}

func TestATableMayBeGzippedAndOtherFormsAreNamed(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, "x,label\n1.5,a\n-2,b\n")
	must(t, w.Close())
	dir := folderWith(t, map[string]string{"t.csv.gz": zipped.String(), "zipped.csv": zipped.String(), "bars.csv": "x|label\n1|a\n"})
	if got := asStored(t, filepath.Join(dir, "t.csv.gz"), func(*CSV) {}); !slices.Equal(got, []float32{1.5, -2}) {
		t.Errorf("got %v", got)
	}
	for name, want := range map[string]string{"zipped.csv": "is not text", "bars.csv": "has no commas, semicolons or tabs"} {
		d, _ := tableOf(filepath.Join(dir, name))
		if _, err := d.Open(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
