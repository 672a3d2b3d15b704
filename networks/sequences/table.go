package sequences

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/internal/table"
	"github.com/etasim/etasim/sim"
)

func init() {
	sim.Register("table", func() Paradigm { return &Table{Expectation: "given", Repeats: 1} })
}

// MaxConditions limits the conditions of a table.
const MaxConditions = 100

// Table is a sequence of your own: a CSV or Parquet file with a row for each
// trial. Its columns are stimulus and expectation, each a class or "none", and
// optionally condition, eta and block.
type Table struct {
	// The file.
	Path string `toml:"path" is:"required path"`
	// What the label input expects: what the column gives, or in a table without
	// that column, the previous stimulus, the block's most frequent one, the
	// stimulus that does come, or nothing.
	Expectation string `toml:"expectation" choices:"given previous standard stimulus none"`
	// How often each block is run, each time from rest and with new stimuli of its classes.
	Repeats int `toml:"repeats" range:"[1,1000000]"`
	// Other columns, which are left out.
	Ignore []string `toml:"ignore" is:"one-or-many"`
}

// tableColumns are those that have a meaning.
var tableColumns = []string{"stimulus", "expectation", "condition", "eta", "block"}

// Plan implements [Paradigm].
func (t *Table) Plan(classes Classes) (*Plan, error) {
	rows, err := t.read(classes)
	if err != nil {
		return nil, sim.Refuse("path", "%v", err)
	}
	blocks := rows.blocks
	plan := &Plan{
		Blocks: len(blocks) * t.Repeats,
		Length: func(block int) int { return len(blocks[block%len(blocks)]) },
		Draw:   func(block int, _ sim.Key) []Trial { return blocks[block%len(blocks)] },
	}
	hash := sha256.New()
	shown := map[int]bool{}
	for _, trials := range blocks {
		t.complete(trials, rows)
		for _, trial := range trials {
			shown[trial.Stimulus] = true
			if trial.Condition != "" && !slices.Contains(plan.Conditions, trial.Condition) {
				plan.Conditions = append(plan.Conditions, trial.Condition)
			}
			fmt.Fprintf(hash, "%d %d %g %q,", trial.Stimulus, trial.Expectation, trial.Eta, trial.Condition)
		}
		fmt.Fprintln(hash)
	}
	delete(shown, None)
	plan.Shown = slices.Sorted(maps.Keys(shown))
	plan.SHA256 = hash.Sum(nil)
	return plan, nil
}

// complete fills in what the columns of a block leave open.
func (t *Table) complete(trials []Trial, rows *tableRows) {
	given := slices.Clone(trials)
	if t.Expectation == "standard" {
		standard := mostFrequent(trials)
		for i := range trials {
			trials[i].Expectation = standard
		}
	}
	expect(t.Expectation, trials)
	for i := range trials {
		if !math.IsNaN(float64(given[i].Eta)) {
			trials[i].Eta = given[i].Eta
		}
		if rows.Column("condition") < 0 {
			trials[i].Condition = plainCondition(trials[i])
		}
	}
}

// mostFrequent returns the class that a block shows most. Of equals, it is the
// one that reaches its count first.
func mostFrequent(trials []Trial) int {
	counts := map[int]int{}
	standard := None
	for _, trial := range trials {
		if trial.Stimulus == None {
			continue
		}
		counts[trial.Stimulus]++
		if counts[trial.Stimulus] > counts[standard] {
			standard = trial.Stimulus
		}
	}
	return standard
}

// plainCondition names a trial by its stimulus and expectation alone.
func plainCondition(t Trial) string {
	switch {
	case t.Stimulus == None && t.Expectation == None:
		return "blank"
	case t.Stimulus == None:
		return "omission"
	case t.Expectation == None:
		return "neutral"
	case t.Expectation == t.Stimulus:
		return "expected"
	}
	return "unexpected"
}

// tableRows is a table that is being read.
type tableRows struct {
	*table.Reader
	classes Classes
	blocks  [][]Trial
	// blockOf has the number of each block's name.
	blockOf map[string]int
	// conditions has the first spelling of each, by its lower case.
	conditions map[string]string
}

func (t *Table) read(classes Classes) (*tableRows, error) {
	reader, err := table.Open(t.Path, append([]string{"stimulus"}, t.Ignore...)...)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if err := t.checkColumns(reader); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	rows := &tableRows{Reader: reader, classes: classes, blockOf: map[string]int{}, conditions: map[string]string{}}
	for count := 1; rows.Next(); count++ {
		if count > MaxTrials {
			return nil, fmt.Errorf("%s is over the limit of %d trials", t.Path, MaxTrials)
		}
		rows.add()
	}
	if rows.Err() == nil && len(rows.blocks) == 0 {
		return nil, fmt.Errorf("%s has no rows under its header", t.Path)
	}
	return rows, rows.Err()
}

// checkColumns lets no misspelt column pass for a missing one.
func (t *Table) checkColumns(r *table.Reader) error {
	for i, name := range r.Columns {
		_, known := schema.Match(name, tableColumns)
		_, ignored := schema.Match(name, t.Ignore)
		switch {
		case known && ignored:
			return fmt.Errorf("the column %q cannot be ignored; remove or rename it", name)
		case known && r.Column(name) != i:
			return fmt.Errorf("has the column %q twice", name)
		case !known && !ignored && !r.IsIndex(i):
			return fmt.Errorf("%w; list it in `ignore` to leave it out", schema.Unknown("column", name, tableColumns))
		}
	}
	switch hasColumn := r.Column("expectation") >= 0; {
	case hasColumn && t.Expectation != "given":
		return fmt.Errorf("has the column \"expectation\", and the key of that name is %q; remove one of them", t.Expectation)
	case !hasColumn && t.Expectation == "given":
		return fmt.Errorf(`has no column "expectation"; add it, or set the key of that name to %q, %q or %q`, "previous", "standard", "none")
	}
	return nil
}

// add takes the current row.
func (r *tableRows) add() {
	trial := Trial{
		Stimulus:    r.class("stimulus"),
		Expectation: r.class("expectation"),
		Eta:         float32(math.NaN()),
		Condition:   r.condition(),
	}
	if !isMissing(r.cell("eta")) {
		eta := r.Number(r.Column("eta"))
		if eta < 0 || eta > 1 {
			r.Refuse(r.Column("eta"), fmt.Sprintf("%g is out of range (want 0 to 1)", eta))
		}
		trial.Eta = float32(eta)
	}
	name := r.cell("block")
	if name == "" && r.Column("block") >= 0 {
		r.Refuse(r.Column("block"), "the block is missing")
	}
	block, seen := r.blockOf[name]
	if !seen {
		block = len(r.blocks)
		r.blockOf[strings.Clone(name)] = block
		r.blocks = append(r.blocks, nil)
	}
	if block != len(r.blocks)-1 {
		r.Refuse(r.Column("block"), fmt.Sprintf("the block %q has ended before; keep a block's rows together, and give each block a name of its own", name))
	}
	r.blocks[block] = append(r.blocks[block], trial)
}

// isMissing reports whether a cell is empty, as a spreadsheet, R or NumPy writes that.
func isMissing(cell string) bool { return cell == "" || cell == "NA" || strings.EqualFold(cell, "nan") }

// cell returns "" for a column that the table lacks.
func (r *tableRows) cell(column string) string {
	if r.Column(column) < 0 {
		return ""
	}
	return r.Text(r.Column(column))
}

// class reads a class. An empty cell is refused, since a row of such would be
// skipped as an empty line, and so lose its trial.
func (r *tableRows) class(column string) int {
	if r.Column(column) < 0 {
		return None
	}
	text := r.cell(column)
	class, err := r.classes.Find(text)
	switch {
	case text == "":
		r.Refuse(r.Column(column), `the cell is empty; write "none" if that is meant`)
	case err == nil:
		return class
	case !strings.EqualFold(text, "none"):
		r.Refuse(r.Column(column), err.Error())
	}
	return None
}

// condition returns the row's condition as it was first spelled.
func (r *tableRows) condition() string {
	text := r.cell("condition")
	if isMissing(text) {
		return ""
	}
	spelled, seen := r.conditions[strings.ToLower(text)]
	switch {
	case seen:
		return spelled
	case strings.ContainsFunc(text, unicode.IsControl):
		r.Refuse(r.Column("condition"), "has a line break or another control character, which tables and figures cannot show")
	case len(r.conditions) == MaxConditions:
		r.Refuse(r.Column("condition"), fmt.Sprintf("is over the limit of %d different conditions", MaxConditions))
	}
	spelled = strings.Clone(text)
	r.conditions[strings.ToLower(spelled)] = spelled
	return spelled
}
