package runner

import (
	"bytes"
	"encoding/csv"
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

// rowEvery is how far a part goes between rows of progress.csv.
var rowEvery = map[experiment.Unit]int64{experiment.Trials: 5000, experiment.Ticks: 10240}

// ratePrefix begins the columns of firing rates.
const ratePrefix = "rate_hz."

// meterColumns maps the meters that are logged to how their columns begin.
var meterColumns = map[string]string{
	"loss":              "loss.",
	"surprise_positive": "surprise_positive.",
	"surprise_negative": "surprise_negative.",
	"spikes":            ratePrefix,
}

// progressLog writes progress.csv. Each row has the means of the meters since
// the part's row before.
type progressLog struct {
	columns        []string
	accuracyColumn string
	every          int64

	sync.Mutex
	content []byte // all of the file, for checkpoints
	file    *os.File
}

// newProgressLog continues the content that a checkpoint has, if any.
func newProgressLog(r *Run, content []byte) *progressLog {
	report := r.experiment.Report()
	l := &progressLog{accuracyColumn: report.AccuracyColumn, every: rowEvery[report.Unit], content: content}
	header, err := csv.NewReader(bytes.NewReader(content)).Read()
	if err == nil {
		l.columns = header
		return l
	}
	l.columns = r.layout.columns()
	for _, coordinate := range r.experiment.Position() {
		l.columns = append(l.columns, coordinate.Name)
	}
	if l.accuracyColumn != "" {
		l.columns = append(l.columns, l.accuracyColumn)
	}
	for _, m := range r.experiment.Network.Meters() {
		name, ok := columnOf(m)
		if ok && !slices.Contains(l.columns, name) {
			l.columns = append(l.columns, name)
		}
	}
	l.content = csvLine(l.columns)
	return l
}

// open lets rows be added to the file, which must have the content so far.
func (l *progressLog) open(folder *rundir.Folder) (err error) {
	l.file, err = os.OpenFile(folder.File(rundir.ProgressFile), os.O_WRONLY|os.O_APPEND, 0)
	return err
}

func (l *progressLog) sync() error { return l.file.Sync() }

func (l *progressLog) close() { l.file.Close() }

func columnOf(m *sim.Meter) (name string, logged bool) {
	prefix, logged := meterColumns[m.Name]
	return prefix + m.Subject, logged
}

// readings returns the logged meters by column. Two rules on one layer share one.
func readings(x *experiment.Experiment) map[string]sim.Reading {
	all := map[string]sim.Reading{}
	for _, m := range x.Network.Meters() {
		name, ok := columnOf(m)
		if ok {
			all[name] = sim.Reading{Sum: all[name].Sum + m.Sum, Count: all[name].Count + m.Count}
		}
	}
	return all
}

// due reports whether a row without an accuracy should be written.
func (l *progressLog) due(p *part) bool {
	next := p.x.Phase()
	if next == experiment.Validating || next == experiment.Probing {
		return false // a row with an accuracy is about to come
	}
	atEnd := p.Done == p.plan.Total && p.Done > p.Logged
	return atEnd || p.Done/l.every > p.Logged/l.every
}

// write adds a row. The accuracy may be NaN.
func (l *progressLog) write(p *part, accuracy float64) error {
	arm, dose := p.armAndDose()
	cells := map[string]string{
		"seed":           strconv.FormatInt(p.plan.Seed, 10),
		"arm":            arm,
		"dose":           dose,
		l.accuracyColumn: cell(accuracy),
	}
	for _, coordinate := range p.x.Position() {
		cells[coordinate.Name] = coordinate.Text
	}
	now := readings(p.x)
	for name, reading := range now {
		recent := reading.Since(p.Earlier[name])
		value := recent.Mean()
		population, ok := strings.CutPrefix(name, ratePrefix)
		if ok {
			value = float64(networks.Rate(p.x.Network.Populations[population], recent))
		}
		cells[name] = cell(value)
	}
	p.Logged = p.Done
	p.Earlier = now

	row := make([]string, len(l.columns))
	for i, name := range l.columns {
		row[i] = rundir.CSVText(cells[name])
	}
	return l.append(csvLine(row))
}

func (l *progressLog) append(line []byte) error {
	l.Lock()
	defer l.Unlock()
	l.content = append(l.content, line...)
	_, err := l.file.Write(line)
	return err
}

func csvLine(cells []string) []byte {
	var line bytes.Buffer
	_ = csv.NewWriter(&line).WriteAll([][]string{cells}) // a buffer takes anything
	return line.Bytes()
}

// cell leaves a missing number empty.
func cell(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return strconv.FormatFloat(value, 'g', 6, 64)
}
