package report

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/verdict"
)

const (
	// maxNamed is the most values of a key that an axis names one by one.
	maxNamed = 8
	// maxCompared is the most settings whose claims and orders are set side by side.
	maxCompared = 8
)

// Sweep describes a sweep whose table has been written.
type Sweep struct {
	Name string
	// Table is the path of the table, which has a row for each point.
	Table string
	// Keys are its columns for what varies, and Measures those for what was measured.
	Keys, Measures []string
	// Folder returns a point's run folder.
	Folder func(point int) string

	reader
}

// Page returns the sweep's report. Its first table has the means of each setting.
func (s *Sweep) Page() (*Page, error) {
	points := s.readPath(s.Table, maxRows)
	done := points.where("status", rundir.Done)
	page := &Page{Title: s.Name, Sections: []Section{{
		Title:   "Results",
		Text:    []string{"Means over seeds, with 95% intervals. Choose among settings by validation accuracy, or the test accuracy of the best will flatter it."},
		Tables:  []Table{s.means(points)},
		Figures: s.figures(done),
	}}}
	settings := done.by(s.Keys...)
	if len(settings) <= maxCompared {
		page.Sections = append(page.Sections, s.tracked(settings), s.claims(settings))
	}
	page.Sections = append(page.Sections,
		Section{Title: "Points that are not done", Tables: []Table{listing(points.without("status", rundir.Done), "point", "status", "error")}},
		Section{Title: "Warnings", Tables: []Table{listing(points.without("warnings", ""), "point", "warnings")}},
	)
	return page, s.failure
}

func listing(points rows, columns ...string) Table {
	t := Table{Header: columns}
	for _, point := range points {
		var cells []string
		for _, column := range columns {
			cells = append(cells, point.Text(column))
		}
		t.Add(cells...)
	}
	return t
}

func (s *Sweep) means(points rows) Table {
	t := Table{Header: slices.Concat(s.Keys, []string{"points done"}, s.Measures)}
	for _, setting := range points.by(s.Keys...) {
		var cells []string
		for _, key := range s.Keys {
			cells = append(cells, setting.rows[0].Text(key))
		}
		done := setting.where("status", rundir.Done)
		cells = append(cells, strconv.Itoa(len(done)))
		for _, measure := range s.Measures {
			cells = append(cells, meanOverSeeds(done, measure))
		}
		t.Add(cells...)
	}
	return t
}

// meanOverSeeds says so if some of the points lack the measure.
func meanOverSeeds(points rows, measure string) string {
	values := slices.DeleteFunc(points.numbers(measure), math.IsNaN)
	cell := known("%.4g", verdict.Mean(values).Within(rangeOf(measure)))
	if len(values) > 0 && len(values) < len(points) {
		cell += fmt.Sprintf(" (%d seeds)", len(values))
	}
	return cell
}

// figures has one for each key that varies, with a panel for each measure.
func (s *Sweep) figures(done rows) (figures []figure.Figure) {
	for i, key := range s.Keys {
		f := figure.Figure{Name: fmt.Sprint("sweep-", i+1), Title: key, Caption: "Small dots are finished points. " +
			"Large ones are means over the points that share a value, with 95% intervals if those differ only by seed."}
		for _, measure := range s.Measures {
			f.Panels = append(f.Panels, scatter(done, key, measure, len(s.Keys) == 1))
		}
		figures = append(figures, f)
	}
	return figures
}

func scatter(points rows, key, measure string, onlySeeds bool) figure.Panel {
	panel := figure.Panel{X: key, Y: measure}
	values := points.by(key)
	named := len(values) <= maxNamed || slices.ContainsFunc(points.numbers(key), math.IsNaN)
	dots := figure.Series{Style: figure.Dots}
	means := figure.Series{Style: figure.Whiskers}
	for place, value := range values {
		x := value.rows[0].Number(key)
		beside := x
		if named {
			x = float64(place)
			beside = x + 0.15
			panel.XNames = append(panel.XNames, value.name)
		}
		measured := slices.DeleteFunc(value.numbers(measure), math.IsNaN)
		dots.X = append(dots.X, slices.Repeat([]float64{beside}, len(measured))...)
		dots.Y = append(dots.Y, measured...)
		mean := verdict.Mean(measured).Within(rangeOf(measure))
		if !onlySeeds {
			mean = mean.WithoutEnds()
		}
		add(&means, x, mean)
	}
	panel.Series = []figure.Series{dots, means}
	return panel
}

// gather joins a table of each of the points' folders.
func (s *Sweep) gather(points rows, file string) (joined rows) {
	for _, point := range points {
		folder := s.Folder(int(point.Number("point")))
		joined = append(joined, s.readPath(filepath.Join(folder, file), maxRows)...)
	}
	return joined
}

// claims has a column of verdicts for each setting.
func (s *Sweep) claims(settings []group) Section {
	t := Table{Header: []string{"Section", "Claim"}}
	places := map[string]int{}
	for column, setting := range settings {
		t.Header = append(t.Header, cmp.Or(setting.name, "Verdict"))
		for _, c := range analysis.AcrossSeeds(claimsIn(s.gather(setting.rows, "analysis_claims.parquet"))) {
			if _, listed := places[c.Claim]; !listed {
				places[c.Claim] = len(t.Rows)
				t.Add(append([]string{c.Section, c.Claim}, make([]string, len(settings))...)...)
			}
			cell := c.Measured
			if !strings.HasPrefix(cell, c.Verdict) {
				cell = c.Verdict + ": " + cell
			}
			t.Rows[places[c.Claim]][2+column] = cell
		}
	}
	return Section{Title: claimsTitle, Text: []string{severalNetworks}, Tables: []Table{t}}
}

// tracked treats each setting of a protocol as an arm of one.
func (s *Sweep) tracked(settings []group) Section {
	var t tracking
	for _, setting := range settings {
		renamed := func(file string) (table rows) {
			for _, row := range s.gather(setting.rows, file).without("arm", "") {
				table = append(table, row.With("arm", strings.TrimPrefix(setting.name+", "+row.Text("arm"), ", ")))
			}
			return table
		}
		t.orders = append(t.orders, renamed("analysis_tracked.parquet")...)
		t.courses = append(t.courses, renamed("analysis_courses.parquet")...)
		t.probes = append(t.probes, renamed("probes.parquet")...)
	}
	return t.section()
}
