package sweep

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/cmd/internal/report"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks"
)

// ResultsFile is the table with a row for each point.
const ResultsFile = "results.csv"

// measures returns a summary's results. Times are left out, so that the table
// is the same however the points were scheduled.
func measures(s *rundir.Summary) map[string]float64 {
	values := map[string]float64{}
	if s.Status != rundir.Done {
		return nil
	}
	if s.Training != nil && s.TestAccuracy != nil {
		values["test_accuracy"] = *s.TestAccuracy
	}
	if s.Training != nil && s.ValidationAccuracy != nil {
		values["validation_accuracy"] = *s.ValidationAccuracy
	}
	for name, p := range s.Populations {
		values["rate_hz."+name] = p.RateHz
	}
	if s.Results != nil {
		for name, arm := range s.Arms {
			values["suppression."+name], values["accuracy."+name] = arm.Suppression.Mean, arm.Accuracy.Mean
		}
	}
	return values
}

// Gather writes the table and the report, and returns the report and how many
// points have each status.
func (s *Sweep) Gather() (*report.Page, map[string]int, error) {
	folder, err := rundir.Await(s.Dir)
	if err != nil {
		return nil, nil, err
	}
	defer folder.Close()
	keys, counts, names := s.description.Sweep.Keys(), map[string]int{}, map[string]bool{}
	summaries := make([]*rundir.Summary, s.Len())
	for number := range summaries {
		summaries[number] = s.summary(number)
		counts[summaries[number].Status]++
		for name := range measures(summaries[number]) {
			names[name] = true
		}
	}
	rows := [][]string{slices.Concat([]string{"point"}, keys, []string{"seed", "status"}, networks.Names(names), []string{"weights_sha256", "error"})}
	for number, summary := range summaries {
		rows = append(rows, s.row(number, summary, networks.Names(names)))
	}
	err = folder.Write(ResultsFile, func(w io.Writer) error {
		for _, row := range rows {
			for i := range row {
				row[i] = rundir.CSVText(row[i])
			}
		}
		return csv.NewWriter(w).WriteAll(rows)
	})
	page, failure := report.Sweep(s.description.Name, folder.File(ResultsFile), keys, networks.Names(names))
	if err = cmp.Or(err, failure); err != nil {
		return nil, nil, err
	}
	return page, counts, page.Write(folder)
}

func (s *Sweep) row(number int, summary *rundir.Summary, names []string) []string {
	point, row := s.description.Point(number), []string{strconv.Itoa(number)}
	for _, value := range point.Values {
		row = append(row, value.Plain())
	}
	row = append(row, strconv.FormatInt(point.Seed, 10), summary.Status)
	values := measures(summary)
	for _, name := range names {
		if value, ok := values[name]; ok {
			row = append(row, strconv.FormatFloat(value, 'g', -1, 64))
		} else {
			row = append(row, "")
		}
	}
	return append(row, summary.WeightsSHA256, strings.ReplaceAll(summary.Error, "\n", "; "))
}
