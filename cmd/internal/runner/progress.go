package runner

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

// A row of progress.csv is due after so many trials, or so many ticks.
const logTrials, logTicks = 5000, 10240

// loggedMeters maps meters to the prefixes of their columns.
var loggedMeters = map[string]string{
	"loss": "loss", "surprise_positive": "surprise_positive", "surprise_negative": "surprise_negative", "spikes": "rate_hz",
}

// progressLog streams progress.csv. Each row has the meters' means since the
// task's row before.
type progressLog struct {
	sync.Mutex
	file    *os.File
	csv     *csv.Writer
	columns []string
}

// openProgressLog continues the file after so many bytes.
func openProgressLog(folder *rundir.Folder, x *experiment.Experiment, keep int64) (*progressLog, error) {
	file, err := os.OpenFile(folder.File(rundir.ProgressFile), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	l := &progressLog{file: file, csv: csv.NewWriter(file), columns: []string{"time_ms"}}
	if x.Trainer != nil {
		l.columns = []string{"trials", "epochs", "validation_accuracy"}
	}
	if x.Description.Stage != nil {
		l.columns = slices.Insert(l.columns, 0, "stage")
	}
	if x.Conditions != nil {
		l.columns = slices.Insert(l.columns, 0, "seed", "arm", "dose")
		l.columns[len(l.columns)-1] = "probe_accuracy"
	}
	for _, m := range x.Network.Meters() {
		if name := column(m); name != "" && !slices.Contains(l.columns, name) {
			l.columns = append(l.columns, name)
		}
	}
	size, err := file.Seek(0, io.SeekEnd)
	keep = min(keep, size)
	_, seeking := file.Seek(keep, io.SeekStart)
	if err = errors.Join(err, seeking, file.Truncate(keep)); err == nil && keep == 0 {
		err = l.csv.WriteAll([][]string{l.columns})
	}
	return l, err
}

// column returns a meter's column, or "" if it has none.
func column(m *sim.Meter) string {
	if loggedMeters[m.Name] == "" {
		return ""
	}
	return loggedMeters[m.Name] + "." + m.Subject
}

// readings returns the logged meters by column. Two rules on one layer share one.
func readings(x *experiment.Experiment) map[string]sim.Reading {
	all := map[string]sim.Reading{}
	for _, m := range x.Network.Meters() {
		if name := column(m); name != "" {
			all[name] = sim.Reading{Sum: all[name].Sum + m.Sum, Count: all[name].Count + m.Count}
		}
	}
	return all
}

// due reports whether a row without an accuracy should be written.
func (l *progressLog) due(t *task) bool {
	every := int64(logTrials)
	if t.x.Trainer == nil {
		every = logTicks
	}
	return t.Done/every > t.Logged/every || t.Done == t.total && t.Done > t.Logged
}

func (l *progressLog) write(t *task, accuracy float64) error {
	n, now := t.x.Network, readings(t.x)
	cells := map[string]string{
		"seed": strconv.FormatInt(t.seed, 10), "time_ms": strconv.FormatFloat(float64(n.Time(n.Elapsed())), 'f', -1, 64),
		"validation_accuracy": cell(accuracy), "probe_accuracy": cell(accuracy),
	}
	if cells["arm"], cells["dose"] = t.arm(); t.x.Trainer != nil {
		stage, epochs := t.x.Trainer.Stage()
		cells["stage"], cells["epochs"], cells["trials"] = stage, cell(epochs), strconv.FormatInt(t.x.Trainer.Trials, 10)
	}
	for name, reading := range now {
		recent := reading.Since(t.Earlier[name])
		if cells[name] = cell(recent.Mean()); strings.HasPrefix(name, "rate_hz.") {
			cells[name] = cell(float64(networks.Rate(n.Populations[name[len("rate_hz."):]], recent)))
		}
	}
	t.Logged, t.Earlier = t.Done, now
	row := make([]string, len(l.columns))
	for i, name := range l.columns {
		row[i] = rundir.CSVText(cells[name])
	}
	l.Lock()
	defer l.Unlock()
	return l.csv.WriteAll([][]string{row})
}

// sync puts the rows on disk, and returns their bytes.
func (l *progressLog) sync() (int64, error) {
	size, err := l.file.Seek(0, io.SeekCurrent)
	return size, errors.Join(err, l.file.Sync())
}

// cell leaves a missing number empty.
func cell(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return strconv.FormatFloat(value, 'g', 6, 64)
}
