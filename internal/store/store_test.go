package store_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npz"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/internal/store"
	"github.com/etasim/etasim/sim/tensor"
)

type row struct {
	Name  string  `parquet:"name"`
	Value float64 `parquet:"value"`
}

type record struct {
	Title   string                  `json:"title"`
	Large   int64                   `json:"large"`
	Means   map[string]float64      `json:"means"`
	Pair    [2]string               `json:"pair"`
	Counts  []int                   `json:"counts"`
	Matrix  *tensor.Matrix          `json:"matrix"`
	Arrays  map[string]*array.Array `json:"arrays"`
	Rows    []row                   `json:"rows"`
	Nothing *record                 `json:"nothing"`
}

func example() *record {
	return &record{
		Title:  "a \"run\"\n",
		Large:  1<<62 + 1,
		Means:  map[string]float64{"third": 1.0 / 3, "endless": math.Inf(-1)},
		Pair:   [2]string{"a", ""},
		Counts: []int{3, -1},
		Matrix: &tensor.Matrix{Rows: 2, Cols: 3, Data: []float32{1, 2, 3, 4, 5, 6}},
		Arrays: map[string]*array.Array{"cells/lone": array.Of([]uint64{math.MaxUint64}), "cells/flags": array.Of([]bool{true, false}, 2)},
		Rows:   []row{{"first", 0.1}, {"second", -2}},
	}
}

func written(t *testing.T) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := store.Write(&file, example()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func read[T any](file []byte, into *T) error {
	return store.Read(bytes.NewReader(file), int64(len(file)), into)
}

func TestAValueComesBackAsItWas(t *testing.T) {
	var got record
	if err := read(written(t), &got); err != nil || !reflect.DeepEqual(&got, example()) {
		t.Errorf("read %+v, with the error %v", got, err)
	}
}

func TestAnotherReaderTakesTheArrays(t *testing.T) {
	file := written(t)
	archive, err := npz.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	var got []float32
	err = archive.Read("matrix.npy", &got)
	if err != nil || !slices.Equal(got, example().Matrix.Data) || !slices.Equal(archive.Header("matrix.npy").Descr.Shape, []int{2, 3}) {
		t.Errorf("read %v, with the error %v", got, err)
	}
}

func TestGoNamesAreFreeAndStoredNamesAreNot(t *testing.T) {
	type before struct {
		Old  int   `json:"count"`
		Rows []row `json:"rows"`
	}
	type widerRow struct {
		Added int64   `parquet:"added"`
		Size  float64 `parquet:"value"`
	}
	var renamed struct {
		Added string     `json:"added"`
		New   int        `json:"count"`
		Table []widerRow `json:"rows"`
	}
	err := store.Convert(&before{7, []row{{"a", 2}}}, &renamed)
	if err != nil || renamed.New != 7 || !slices.Equal(renamed.Table, []widerRow{{0, 2}}) {
		t.Errorf("read %+v, with the error %v", renamed, err)
	}
	var retagged struct {
		Old int `json:"number"`
	}
	if err := store.Convert(&before{Old: 7}, &retagged); err == nil || !strings.Contains(err.Error(), `"count"`) {
		t.Errorf("a stored name was lost, with the error %v", err)
	}
}

// Some bytes of a zip file, such as its dates, do not matter.
func TestNoDamageGoesUnnoticed(t *testing.T) {
	file := written(t)
	for i := range file {
		damaged := slices.Clone(file)
		damaged[i] ^= 0x10
		var got record
		if read(damaged, &got) == nil && !reflect.DeepEqual(&got, example()) {
			t.Fatalf("a change of byte %d gave %+v", i, got)
		}
		if err := read(file[:i], &got); !errors.Is(err, store.ErrDamaged) {
			t.Fatalf("the first %d bytes gave the error %v", i, err)
		}
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	member, _ := archive.CreateHeader(&zip.FileHeader{Name: "contents.json"})
	_, _ = member.Write([]byte(`{"format": 99, "contents": {"new": 1}}`))
	archive.Close()
	if err := read(file.Bytes(), new(record)); !errors.Is(err, store.NewerError{Format: 99}) {
		t.Errorf("got the error %v", err)
	}
}
