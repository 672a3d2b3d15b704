// Package format1 turns what was stored in format 1 into format 2. It has its own
// copy of every struct that format 1 stored, so the rest of etasim is free to change.
//
// A checkpoint of format 1 is a header line, a stream of gobs, and the SHA-256
// of both. The Go names here are those of the gobs, and the tags those of format 2.
package format1

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/internal/store"
)

// header begins a checkpoint of format 1.
const header = "etasim checkpoint 1\n"

// VerdictWarning goes with the verdicts in a summary of format 1.
const VerdictWarning = "the verdicts were reached by the rules of an earlier etasim; run the experiment again for today's"

type checkpoint struct {
	Experiment    string          `json:"experiment"`
	Kernel        string          `json:"kernel"`
	Data          [2]string       `json:"data"`
	BuildSeconds  float64         `json:"build_seconds"`
	Warnings      []string        `json:"warnings"`
	ProgressBytes int64           `json:"-"`
	Tasks         map[string]task `json:"tasks"`

	Progress []byte `json:"progress"`
}

type task struct {
	Finished bool               `json:"finished"`
	State    *state             `json:"state"`
	Done     int64              `json:"done"`
	Seconds  map[string]float64 `json:"seconds"`
	Rows     map[string]int64   `json:"rows"`
	Logged   int64              `json:"logged"`
	Earlier  map[string]reading `json:"earlier"`
	Accuracy map[string]float64 `json:"accuracy"`
	Weights  string             `json:"weights_sha256"`
	Probes   []probe            `json:"probes"`
	Tracked  []tracked          `json:"tracked"`
}

type reading struct {
	Sum   float64 `json:"sum"`
	Count int64   `json:"count"`
}

type probe struct {
	Seed        int64   `parquet:"seed"`
	Arm         string  `parquet:"arm"`
	Dose        string  `parquet:"dose"`
	Stage       string  `parquet:"stage"`
	Trials      int64   `parquet:"trials"`
	Group       string  `parquet:"group"`
	Layer       string  `parquet:"layer"`
	Expected    float64 `parquet:"expected"`
	Unexpected  float64 `parquet:"unexpected"`
	Suppression float64 `parquet:"suppression"`
	Accuracy    float64 `parquet:"accuracy"`
	Weights     string  `parquet:"weights_sha256"`

	// Format 1 did not measure these.
	EarlyUnexpected float64 `parquet:"early_unexpected_rms"`
	LateUnexpected  float64 `parquet:"late_unexpected_rms"`
	LateExpected    float64 `parquet:"late_expected_rms"`
}

type tracked struct {
	Seed   int64  `parquet:"seed"`
	Arm    string `parquet:"arm"`
	Trials int64  `parquet:"trials"`
	Order
}

// Order is exported only because gob passes over an embedded struct that is not.
type Order struct {
	Cascade string  `parquet:"cascade"`
	Measure string  `parquet:"measure"`
	Tau     float64 `parquet:"tau"`
	Low     float64 `parquet:"low"`
	High    float64 `parquet:"high"`
	Order   string  `parquet:"order"`
	Layers  int     `parquet:"layers"`
}

type state struct {
	Network *snapshot   `json:"-"`
	Scoring *evaluation `json:"-"`
	Tested  bool        `json:"tested"`

	NewNetwork *newSnapshot   `json:"network"`
	NewScoring *newEvaluation `json:"scoring"`
}

type evaluation struct {
	Phase string
	Score *struct {
		Surprise, Expected, Unexpected *matrix
		Truth, Chosen                  []int
	}
}

type matrix struct {
	Rows, Cols int
	Data       []float32
}

type newEvaluation struct {
	Phase string   `json:"phase"`
	Score newScore `json:"score"`
}

type newScore struct {
	Surprise   *array.Array `json:"surprise"`
	Expected   *array.Array `json:"expected"`
	Unexpected *array.Array `json:"unexpected"`
	Truth      []int        `json:"truth"`
	Chosen     []int        `json:"chosen"`
}

// largeVariable follows the checkpoint as a gob of its own.
type largeVariable struct {
	Task, Name string
	Bytes      []byte
}

// IsCheckpoint reports whether a file begins as a checkpoint of format 1 does.
func IsCheckpoint(file io.ReaderAt) bool {
	start := make([]byte, len(header))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == header
}

// ReadCheckpoint sets a checkpoint of format 2 to one of format 1, given the
// content of the progress.csv beside it.
func ReadCheckpoint[T any](r io.Reader, progress []byte, into *T) error {
	file, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	body := file[:max(0, len(file)-sha256.Size)]
	sum := sha256.Sum256(body)
	if !bytes.Equal(sum[:], file[len(body):]) {
		return fmt.Errorf("%w: its checksum does not match", store.ErrDamaged)
	}
	c, err := decode(bytes.NewReader(body[len(header):]))
	if err != nil {
		return err
	}
	c.Progress = progress[:min(int64(len(progress)), c.ProgressBytes)]
	for _, t := range c.Tasks {
		t.upgrade()
	}
	return store.Convert(c, into)
}

func decode(r io.Reader) (*checkpoint, error) {
	gobs := gob.NewDecoder(r)
	c := new(checkpoint)
	if err := gobs.Decode(c); err != nil {
		return nil, err
	}
	for {
		var v largeVariable
		err := gobs.Decode(&v)
		switch {
		case errors.Is(err, io.EOF):
			return c, nil
		case err != nil:
			return nil, err
		case c.Tasks[v.Task].State == nil:
			return nil, fmt.Errorf("holds %q for a task without state", v.Name)
		}
		c.Tasks[v.Task].State.Network.Variables[v.Name] = v.Bytes
	}
}

func (t task) upgrade() {
	for i := range t.Probes {
		t.Probes[i].EarlyUnexpected = math.NaN()
		t.Probes[i].LateUnexpected = math.NaN()
		t.Probes[i].LateExpected = math.NaN()
	}
	if t.State == nil {
		return
	}
	t.State.NewNetwork = t.State.Network.upgrade()
	if t.State.Scoring == nil {
		return
	}
	score := t.State.Scoring.Score
	t.State.NewScoring = &newEvaluation{
		Phase: t.State.Scoring.Phase,
		Score: newScore{
			Surprise:   score.Surprise.array(),
			Expected:   score.Expected.array(),
			Unexpected: score.Unexpected.array(),
			Truth:      score.Truth,
			Chosen:     score.Chosen,
		},
	}
}

func (m *matrix) array() *array.Array { return array.Of(m.Data[:m.Rows*m.Cols], m.Rows, m.Cols) }
