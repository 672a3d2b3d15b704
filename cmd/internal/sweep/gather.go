package sweep

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/cmd/internal/report"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
)

// ResultsFile is the table with a row for each point.
const ResultsFile = "results.csv"

// Results is what a sweep has come to.
type Results struct {
	// Means has a row for each setting.
	Means report.Table
	// These count points.
	Unfinished, Failed, Warned int
}

// measures returns a summary's results. Times are left out, so that the table
// is the same however the points were scheduled.
func measures(s *rundir.Summary) map[string]float64 {
	values := map[string]float64{}
	// A point in which an arm has failed still has the other arms.
	if s.Results != nil {
		for name, arm := range s.Arms {
			values["suppression."+name] = arm.Suppression.Mean
			values["accuracy."+name] = arm.Accuracy.Mean
		}
	}
	for _, f := range s.Contrasts {
		isBaseline := f.Arm == "" && s.Results != nil
		if f.Layer == verdict.All && f.Dose == "" && !isBaseline {
			values[strings.TrimSuffix("index."+f.Contrast+"."+f.Arm, ".")] = f.Index.Mean
		}
	}
	if s.Status != rundir.Done {
		return values
	}
	if s.Training != nil && s.TestAccuracy != nil {
		values["test_accuracy"] = *s.TestAccuracy
	}
	if s.Training != nil && s.ValidationAccuracy != nil {
		values["validation_accuracy"] = *s.ValidationAccuracy
	}
	if s.Training != nil && s.Dynamics != nil {
		values["suppression"] = s.Dynamics.Suppression
		for cascade, tau := range s.Dynamics.Tau {
			values["tau."+cascade] = tau
		}
	}
	for name, p := range s.Populations {
		values["rate_hz."+name] = p.RateHz
	}
	return values
}

// Gather writes the table and the report.
func (s *Sweep) Gather() (*Results, error) {
	folder, err := rundir.Await(s.Dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()

	summaries := make([]*rundir.Summary, len(s.points))
	measured := map[string]bool{}
	for i, p := range s.points {
		summaries[i] = s.summary(p.number)
		if p.warning != "" {
			summaries[i].Warnings = append(summaries[i].Warnings, p.warning)
		}
		for name := range measures(summaries[i]) {
			measured[name] = true
		}
	}
	if err := s.checkSameData(summaries); err != nil {
		return nil, err
	}
	names := networks.Names(measured)
	err = folder.Write(ResultsFile, func(w io.Writer) error { return s.writeTable(w, summaries, names) })
	if err != nil {
		return nil, err
	}
	table := report.Sweep{
		Name:     s.description.Name,
		Table:    folder.File(ResultsFile),
		Keys:     s.description.Sweep.Keys(),
		Measures: names,
		Folder:   func(number int) string { return s.folder(number).Path },
	}
	page, err := table.Page()
	if err != nil {
		return nil, err
	}
	results := count(summaries)
	results.Means = page.Sections[0].Tables[0]
	// The table is written after a stop too, and the report is small.
	return results, page.Write(context.Background(), folder)
}

// checkSameData refuses points between whose starts the data has changed.
func (s *Sweep) checkSameData(summaries []*rundir.Summary) error {
	firsts := map[digest]int{}
	for i, p := range s.points {
		own := summaries[i].Training
		if own == nil {
			continue
		}
		first, seen := firsts[p.data]
		if !seen {
			firsts[p.data] = i
			continue
		}
		other := summaries[first]
		if own.TrainSHA256 != other.TrainSHA256 || own.TestSHA256 != other.TestSHA256 {
			return fmt.Errorf("the data has changed between points %d and %d, so they cannot be compared", s.points[first].number, p.number)
		}
	}
	return nil
}

func count(summaries []*rundir.Summary) *Results {
	r := new(Results)
	for _, summary := range summaries {
		if summary.Status == rundir.Failed {
			r.Failed++
		} else if summary.Status != rundir.Done {
			r.Unfinished++
		}
		if len(summary.Warnings) > 0 {
			r.Warned++
		}
	}
	return r
}

func (s *Sweep) writeTable(w io.Writer, summaries []*rundir.Summary, names []string) error {
	header := slices.Concat([]string{"point"}, s.description.Sweep.Keys(), []string{"seed", "status"}, names)
	header = append(header, "weights_sha256", "error", "warnings")
	rows := [][]string{header}
	for i, p := range s.points {
		rows = append(rows, s.row(p, summaries[i], names))
	}
	for _, row := range rows {
		for i := range row {
			row[i] = rundir.CSVText(row[i])
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func (s *Sweep) row(p point, summary *rundir.Summary, names []string) []string {
	row := []string{strconv.Itoa(p.number)}
	for _, value := range s.description.Point(p.number).Values {
		row = append(row, value.Plain())
	}
	row = append(row, strconv.FormatInt(p.seed, 10), summary.Status)
	values := measures(summary)
	for _, name := range names {
		cell := ""
		value, ok := values[name]
		if ok {
			cell = strconv.FormatFloat(value, 'g', -1, 64)
		}
		row = append(row, cell)
	}
	return append(row, summary.WeightsSHA256, strings.ReplaceAll(summary.Error, "\n", "; "), strings.Join(summary.Warnings, "; "))
}
