// Package report writes report.html: one page that needs no other file, with
// each figure also saved as SVG. It reads nothing but a folder's tables.
package report

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/figure"
	"github.com/etasim/etasim/cmd/internal/rundir"
)

//go:embed page.html
var layout string

// Page is a report.
type Page struct {
	Title    string
	Sections []Section
}

// Section is a part of a page. It opens with its first figure. An empty one is left out.
type Section struct {
	Title   string
	Text    []string
	Tables  []Table
	Figures []figure.Figure
}

// Table is a table of text.
type Table struct {
	Header []string
	Rows   [][]string
}

// Add adds a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Write writes the page and its figures into a folder.
func (p *Page) Write(ctx context.Context, folder *rundir.Folder) error {
	for i := range p.Sections {
		s := &p.Sections[i]
		s.Figures = slices.DeleteFunc(s.Figures, func(f figure.Figure) bool { return len(f.Panels) == 0 })
		s.Tables = slices.DeleteFunc(s.Tables, func(t Table) bool { return len(t.Rows) == 0 })
		for j := range s.Figures {
			s.Figures[j].Caption += cutNotice(&s.Figures[j])
		}
	}
	p.Sections = slices.DeleteFunc(p.Sections, func(s Section) bool { return len(s.Figures)+len(s.Tables) == 0 })
	page := template.Must(template.New("page").Funcs(template.FuncMap{
		"class": verdictClass,
		"image": func(f figure.Figure) (template.URL, error) {
			if err := ctx.Err(); err != nil {
				return "", err
			}
			return save(folder, &f)
		},
	}).Parse(layout))
	return folder.Write(rundir.ReportFile, func(w io.Writer) error { return page.Execute(w, p) })
}

func cutNotice(f *figure.Figure) string {
	if len(f.Panels) > figure.MaxPanels || slices.ContainsFunc(f.Panels, func(p figure.Panel) bool { return len(p.Series) > figure.MaxSeries }) {
		return fmt.Sprintf(" Only the first %d panels and %d series are drawn.", figure.MaxPanels, figure.MaxSeries)
	}
	return ""
}

func verdictClass(cell string) string {
	word, _, _ := strings.Cut(strings.ReplaceAll(cell, ":", ""), " ")
	if slices.Contains([]string{"holds", "fails", "yes", "no", "inconclusive", "bottom-up", "top-down", "neither", "higher", "lower", "equal"}, word) {
		return word
	}
	return ""
}

// save writes a figure's file, and returns it as an address for an image, in
// which a browser runs no script and loads nothing.
func save(folder *rundir.Folder, f *figure.Figure) (template.URL, error) {
	svg, err := f.SVG()
	err = cmp.Or(err, os.MkdirAll(folder.File(rundir.FiguresDir), 0o777))
	err = cmp.Or(err, os.WriteFile(filepath.Join(folder.File(rundir.FiguresDir), f.Name+".svg"), svg, 0o666))
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg)), err
}
