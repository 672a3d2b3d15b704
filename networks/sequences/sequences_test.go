package sequences

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim"
)

var names = []string{"a", "b", "c", "d"}

var letters = Classes{Count: len(names), Find: func(name string) (int, error) {
	proper, known := schema.Match(name, names)
	if !known {
		return 0, schema.Unknown("class", name, names)
	}
	return slices.Index(names, proper), nil
}}

func planOf(t rapid.TB, p Paradigm) *Plan {
	t.Helper()
	plan, err := p.Plan(letters)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// spell writes each trial as its stimulus, its expectation, η and its condition.
func spell(trials []Trial) string {
	var words []string
	for _, t := range trials {
		words = append(words, fmt.Sprintf("%c%c%g%s", "-abcd"[t.Stimulus+1], "-abcd"[t.Expectation+1], t.Eta, t.Condition))
	}
	return strings.Join(words, " ")
}

func TestAnOddballHasItsShareOfLoneDeviants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trials := rapid.IntRange(2, 60).Draw(t, "trials")
		deviants := rapid.IntRange(1, trials/2).Draw(t, "deviants")
		block := rapid.IntRange(0, 3).Draw(t, "block")
		design := Design{Blocks: 4, Trials: trials, Habituation: rapid.IntRange(0, 3).Draw(t, "habituation")}
		o := &Oddball{Classes: [2]data.Class{"b", "c"}, Share: float64(deviants) / float64(trials), Swap: true, Expectation: "standard", Design: design}
		drawn := planOf(t, o).Draw(block, sim.Seed(rapid.Int64().Draw(t, "seed")))
		standard := 1 + block%2
		for i, trial := range drawn {
			isDeviant := trial.Stimulus != standard
			if isDeviant {
				deviants--
			}
			early := i <= design.Habituation || drawn[i-1].Stimulus != standard
			if trial.Expectation != standard || isDeviant != (trial.Eta == 1) || isDeviant != (trial.Condition == "deviant") || isDeviant && early {
				t.Fatalf("trial %d of %s", i, spell(drawn))
			}
		}
		if deviants != 0 || len(drawn) != trials+design.Habituation {
			t.Fatalf("drew %s", spell(drawn))
		}
	})
}

func TestRarePlacesAreDrawnUniformly(t *testing.T) {
	const draws = 6000
	counts := map[string]int{}
	for i := range int64(draws) {
		counts[fmt.Sprint(slices.Sorted(slices.Values(drawRare(2, 6, sim.Seed(i)))))]++
	}
	for _, places := range []string{"[1 3]", "[1 4]", "[1 5]", "[2 4]", "[2 5]", "[3 5]"} {
		if counts[places] < 900 || counts[places] > 1100 {
			t.Errorf("drew %v", counts)
		}
	}
}

// Each paradigm here is so crowded that it has just one order.
func TestParadigmsSpellOutAsDefined(t *testing.T) {
	pair := [2]data.Class{"a", "b"}
	oddball := func(expectation string) Paradigm {
		return &Oddball{Classes: pair, Share: 0.5, Expectation: expectation, Design: Design{Blocks: 2, Trials: 4, Habituation: 1}}
	}
	patterns := func(expectation string) Paradigm {
		return &LocalGlobal{Classes: pair, Length: 2, Share: 0.5, Expectation: expectation, Blocks: 4, Patterns: 2}
	}
	for _, c := range []struct {
		paradigm Paradigm
		block    int
		want     string
	}{
		{oddball("standard"), 1, "aa0 aa0standard ba1deviant aa0 ba1deviant"},
		{oddball("previous"), 0, "a-0 aa0standard ba1deviant ab1 ba1deviant"},
		{oddball("stimulus"), 0, "aa0 aa0standard bb0deviant aa0 bb0deviant"},
		{oddball("none"), 0, "a-0 a-0standard b-0deviant a-0 b-0deviant"},
		{patterns("standard"), 0, "aa0 aa0frequent-xx --0 aa0 ba1rare-xy --0"},
		{patterns("standard"), 3, "bb0 aa0frequent-xy --0 bb0 ba1rare-xx --0"},
		{patterns("previous"), 1, "a-0 ba1frequent-xy -b1 a-0 aa0rare-xx -a1"},
	} {
		if got := spell(planOf(t, c.paradigm).Draw(c.block, 1)); got != c.want {
			t.Errorf("%+v gives\n%s, want\n%s", c.paradigm, got, c.want)
		}
	}
	omission := &Omission{Classes: pair[:], Share: 0.25, Expectation: "standard", Design: Design{Blocks: 2, Trials: 4}}
	if got := spell(planOf(t, omission).Draw(1, 1)); got != "bb0present -b1omission bb0 --0blank" && got != "bb0present --0blank bb0 -b1omission" {
		t.Errorf("omission gives %s", got)
	}
}

func TestManyStandardsAreEvenAndNeverRepeat(t *testing.T) {
	m := &ManyStandards{Measured: []data.Class{"b"}, Expectation: "none", Design: Design{Blocks: 1, Trials: 4000}}
	trials := planOf(t, m).Draw(0, 1)
	controls := 0
	for i, trial := range trials {
		if i > 0 && trial.Stimulus == trials[i-1].Stimulus || trial.Eta != 0 || (trial.Condition == "control") != (trial.Stimulus == 1) {
			t.Fatalf("trial %d is %+v", i, trial)
		}
		if trial.Condition != "" {
			controls++
		}
	}
	if controls < 930 || controls > 1070 {
		t.Errorf("%d of 4000 are controls", controls)
	}
}

func tableWith(t *testing.T, text, expectation string) *Table {
	path := filepath.Join(t.TempDir(), "trials.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return &Table{Path: path, Expectation: expectation, Repeats: 1}
}

func TestATableGivesItsTrials(t *testing.T) {
	for _, c := range []struct{ text, expectation, want string }{
		{"stimulus,expectation\na,a\nb,a\nnone,a\nc,None\nnone,none", "given", "aa0expected ba1unexpected -a1omission c-0neutral --0blank"},
		{"My trials\r\n\r\n;Stimulus;Expectation;ETA;Condition\r\n0;A;a;0,5;Low\r\n\r\n1;b;a;;low\r\n2;b;b;1;\r\n", "given", "aa0.5Low ba1Low bb1"},
		{"Stimulus\n" + strings.Repeat("a\n", 60), "none", strings.TrimSpace(strings.Repeat("a-0neutral ", 60))},
		{"stimulus,eta,condition\na,NA,NA\nb,nan,x", "previous", "a-0 ba1x"},
		{"stimulus,condition\nb,x\na,y\na,x", "standard", "ba1x aa0y aa0x"},
		{"block,stimulus\n7,a\n7,b\n9,c\n9,c\n9,a", "previous", "a-0neutral ba1unexpected | c-0neutral cc0expected ac1unexpected"},
	} {
		plan := planOf(t, tableWith(t, c.text, c.expectation))
		var blocks []string
		for block := range plan.Blocks {
			blocks = append(blocks, spell(plan.Draw(block, 1)))
		}
		if got := strings.Join(blocks, " | "); got != c.want {
			t.Errorf("%q gives\n%s, want\n%s", c.text, got, c.want)
		}
	}
}

func TestAMalformedTableIsRefusedWithItsRow(t *testing.T) {
	const header = "stimulus,expectation,eta,block,condition\na,a,0,1,x\n"
	for text, want := range map[string]string{
		header + "e,a,0,1,x":               `line 3, column 1 ("stimulus"): unknown class "e"`,
		header + "a,,0,1,x":                `line 3, column 2 ("expectation"): the cell is empty; write "none"`,
		header + "a,a,2,1,x":               `line 3, column 3 ("eta"): 2 is out of range`,
		header + "a,a,high,1,x":            `line 3, column 3 ("eta"): "high" is not a plain number`,
		header + "a,a,0,2,x\na,a,0,1,x":    `line 4, column 4 ("block"): the block "1" has ended before`,
		header + "a,a,0,,x":                `line 3, column 4 ("block"): the block is missing`,
		header + "a,a,0,1,\"x\ny\"":        `line 3, column 5 ("condition"): has a line break`,
		header + "a,a,0":                   "line 3 has 3 cells",
		"stimulus,expectation\n":           "has no rows",
		"stimulus,expectaton\na,a":         `did you mean "expectation"?`,
		"stimulus\na":                      `has no column "expectation"`,
		"stimuli,expectation\na,a":         `unknown column "stimulus"`,
		"stimulus,expectation,eta,eta\na,": `has the column "eta" twice`,
	} {
		if _, err := tableWith(t, text, "given").Plan(letters); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives the error %v, want %q", text, err, want)
		}
	}
}
