package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/etasim/etasim/cmd/internal/responses"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
)

// beforeFork stands for the baseline where arms are named.
const beforeFork = "(before)"

// readAll returns every row of a table of the analysis, or none if the run lacks it.
func readAll[Row any](r *run, name string) []Row {
	content, err := parquet.ReadFile[Row](r.folder.File("analysis_" + name + ".parquet"))
	if !errors.Is(err, fs.ErrNotExist) {
		r.failure = cmp.Or(r.failure, err)
	}
	return content
}

// distinctBy lists the values of a field in the order in which they first appear.
func distinctBy[Row any, Value comparable](rows []Row, field func(Row) Value) (values []Value) {
	seen := map[Value]bool{}
	for _, row := range rows {
		if value := field(row); !seen[value] {
			seen[value] = true
			values = append(values, value)
		}
	}
	return values
}

func contrastNames(findings []*verdict.Finding) []string {
	return distinctBy(findings, func(f *verdict.Finding) string { return f.Contrast })
}

// Contrasts returns the table of a run's contrasts, as means over layers, and
// what a reader must know about it.
func Contrasts(findings []*verdict.Finding) (t Table, notes []string) {
	hasArms := slices.ContainsFunc(findings, func(f *verdict.Finding) bool { return f.Arm != "" })
	hasVerdicts := slices.ContainsFunc(findings, func(f *verdict.Finding) bool { return f.Verdict != "" })
	hasReference := slices.ContainsFunc(findings, func(f *verdict.Finding) bool { return f.Difference.Confidence != 0 })
	columns := []struct {
		name  string
		shown bool
		cell  func(*verdict.Finding) string
	}{
		{"contrast", true, func(f *verdict.Finding) string { return f.Contrast }},
		{"arm", hasArms, armOf},
		{"index", true, func(f *verdict.Finding) string { return known("%.2f", f.Index) }},
		{"verdict", hasVerdicts, func(f *verdict.Finding) string { return string(f.Verdict) }},
		{"by layer", true, func(f *verdict.Finding) string { return byLayer(findings, f) }},
		{"less reference", hasReference, func(f *verdict.Finding) string { return known("%.2f", f.Difference) }},
		{"change", hasReference && hasVerdicts, func(f *verdict.Finding) string { return string(f.Change) }},
		{"neurons higher", true, func(f *verdict.Finding) string { return fmt.Sprintf("%.0f%%", 100*f.HigherNeurons) }},
		{"lower", true, func(f *verdict.Finding) string { return fmt.Sprintf("%.0f%%", 100*f.LowerNeurons) }},
	}
	for _, c := range columns {
		if c.shown {
			t.Header = append(t.Header, c.name)
		}
	}
	for _, contrast := range contrastNames(findings) {
		for _, f := range findings {
			if f.Contrast != contrast || f.Layer != verdict.All {
				continue
			}
			var cells []string
			for _, c := range columns {
				if c.shown {
					cells = append(cells, c.cell(f))
				}
			}
			t.Add(cells...)
		}
	}
	return t, contrastNotes(findings, hasVerdicts)
}

func armOf(f *verdict.Finding) string { return cmp.Or(strings.TrimSpace(f.Arm+" "+f.Dose), beforeFork) }

// byLayer has each layer's index, from the bottom, or a dash for one that is silent.
func byLayer(findings []*verdict.Finding, all *verdict.Finding) string {
	indices := map[string]string{}
	for _, f := range findings {
		if f.Contrast == all.Contrast && armOf(f) == armOf(all) {
			indices[f.Layer] = strings.Replace(fmt.Sprintf("%.2f", f.Index.Mean), "-0.00", "0.00", 1)
		} else if indices[f.Layer] == "" {
			indices[f.Layer] = "–"
		}
	}
	delete(indices, verdict.All)
	var cells []string
	for _, layer := range networks.Names(indices) {
		cells = append(cells, indices[layer])
	}
	return strings.Join(cells, " ")
}

// enoughTrials is how many a condition needs for a neuron to have a fair chance of being found.
const enoughTrials = 10

func contrastNotes(findings []*verdict.Finding, hasVerdicts bool) []string {
	var pairs, unmatched, scarce []string
	for _, contrast := range contrastNames(findings) {
		own := slices.DeleteFunc(slices.Clone(findings), func(f *verdict.Finding) bool { return f.Contrast != contrast })
		pairs = append(pairs, fmt.Sprintf("%s is %s against %s", contrast, own[0].Conditions[0], own[0].Conditions[1]))
		if slices.ContainsFunc(own, func(f *verdict.Finding) bool { return !f.Matched }) {
			unmatched = append(unmatched, contrast)
		}
		if slices.ContainsFunc(own, func(f *verdict.Finding) bool { return f.Fewest < enoughTrials }) {
			scarce = append(scarce, contrast)
		}
	}
	notes := []string{
		"The contrast " + strings.Join(pairs, "; ") + ".",
		"An index is the mean over layers of (first - second) / (first + second), from the root mean square of their neurons' responses. A silent layer is left out.",
	}
	if hasVerdicts {
		notes = append(notes, fmt.Sprintf("Higher and lower mean that the interval over seeds lies beyond ±%g, and equal that it lies within. "+
			"Intervals are widened by Holm's correction.", verdict.LeastIndex))
	} else {
		notes = append(notes, "Intervals are 95%, over the trials of one network. A verdict needs a [protocol] with several seeds.")
	}
	if slices.Contains(contrastNames(findings), "deviance") {
		notes = append(notes, "Deviance detection takes both oddball and deviance to be higher, since an expectation is itself an input, which the control lacks.")
		notes = append(notes, detectingLayers(findings)...)
	}
	if len(scarce) > 0 {
		notes = append(notes, fmt.Sprintf("A condition of %s has fewer than %d trials, which is too few to find neurons; raise the sequence's repeats or blocks.",
			strings.Join(scarce, ", "), enoughTrials))
	}
	if len(unmatched) > 0 {
		notes = append(notes, "The conditions of "+strings.Join(unmatched, " and ")+" have no class of stimuli in common, so the stimuli alone may make them differ.")
	}
	return notes
}

// detectingLayers says for each arm with verdicts where a deviant is above both the standard and the control.
func detectingLayers(findings []*verdict.Finding) (notes []string) {
	judged := slices.DeleteFunc(slices.Clone(findings), func(f *verdict.Finding) bool {
		return f.Verdict == "" || f.Arm == "" || f.Layer == verdict.All || f.Contrast != "oddball" && f.Contrast != "deviance"
	})
	var arms []string
	for _, arm := range distinctBy(judged, armOf) {
		higher := map[string]int{}
		var layers []string
		for _, f := range judged {
			if f.Arm == arm && f.Verdict == verdict.Higher {
				higher[f.Layer]++
				if higher[f.Layer] == 2 {
					layers = append(layers, f.Layer)
				}
			}
		}
		arms = append(arms, arm+": "+cmp.Or(strings.Join(layers, ", "), "none"))
	}
	if len(arms) == 0 {
		return nil
	}
	return []string{"The layers in which both are shown to be higher are, in " + strings.Join(arms, "; in ") + "."}
}

func (r *run) responses() Section {
	if !r.description.PlaysSequences() {
		return Section{}
	}
	s := Section{Title: "Responses to sequences"}
	courses := slices.DeleteFunc(readAll[responses.Course](r, "responses"), func(c responses.Course) bool { return !c.Endpoint })
	s.Figures = append(s.Figures, r.conditionCourses(courses))
	if len(r.Contrasts) == 0 {
		s.Text = []string{"No two conditions were compared. To name a pair, use responses.contrasts."}
		return s
	}
	t, notes := Contrasts(r.Contrasts)
	notes = append(notes, fmt.Sprintf("Neurons are found by permutation tests, at a false discovery rate of %g in each layer.",
		r.description.Responses.FalseDiscoveryRate))
	s.Tables = []Table{t}
	s.Text = []string{strings.Join(notes[:3], " "), strings.Join(notes[3:], " ")}
	s.Figures = append(s.Figures, r.contrastsByLayer(), r.errorNeurons())
	return s
}

func (r *run) power() Section {
	if r.description.Protocol == nil {
		return Section{}
	}
	needs := slices.DeleteFunc(readAll[verdict.Need](r, "power"), func(n verdict.Need) bool { return n.Layer != verdict.All || n.Arm == "" })
	t := Table{Header: []string{"question", "arm", "verdict to expect"}}
	t.Header = append(t.Header, distinctBy(needs, recordingOf)...)
	for _, question := range distinctBy(needs, questionOf) {
		rowOf := map[string]int{}
		for _, n := range needs {
			if questionOf(n) != question {
				continue
			}
			if n.Neurons == 0 {
				rowOf[n.Arm] = len(t.Rows)
				t.Add(question, n.Arm, n.Verdict)
			}
			row := &t.Rows[rowOf[n.Arm]]
			cell := studySize(n.Seeds) + " / " + studySize(n.Animals)
			if n.Verdict != (*row)[2] {
				cell += ", for " + n.Verdict
			}
			*row = append(*row, cell)
		}
	}
	return Section{Title: "How many animals", Tables: []Table{t}, Text: []string{fmt.Sprintf(
		"The size of a study that reaches each verdict with a chance of %g, if this run's means and variances are the true ones. "+
			"The first number is for animals that each go through every arm, as seeds do, with the same neurons recorded. The second is for each arm, if an animal goes through one. "+
			"Neurons are counted in each layer, up to its size, and trials in each condition. Networks differ only by their seed, so take these as the least that animals need.",
		r.description.Protocol.Power.Target)}}
}

func questionOf(n verdict.Need) string {
	switch n.Question {
	case verdict.IndexOf:
		return n.Contrast
	case verdict.ChangeOf:
		return "change in " + n.Contrast
	}
	return "Prediction 1"
}

func recordingOf(n verdict.Need) string {
	if n.Neurons == 0 {
		return "all recorded"
	}
	return fmt.Sprintf("%d neurons, %d trials", n.Neurons, n.Trials)
}

func studySize(size *int64) string {
	if size == nil {
		return fmt.Sprint("over ", verdict.MaxSeeds)
	}
	return fmt.Sprint(*size)
}
