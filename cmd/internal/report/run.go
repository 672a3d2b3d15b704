package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
)

// run is a run folder that is being reported.
type run struct {
	*rundir.Summary
	folder      *rundir.Folder
	description *experiment.Description
	reader
}

// Write writes the report of the run in a folder.
func Write(ctx context.Context, folder *rundir.Folder, summary *rundir.Summary, d *experiment.Description) error {
	r := &run{Summary: summary, folder: folder, description: d}
	page := Page{Title: summary.Name, Sections: []Section{r.trouble()}}
	// The main figure comes first: that of the arms, of the layers, or of the recordings.
	analysed := r.Status == rundir.Done || r.Results != nil
	if analysed {
		page.Sections = append(page.Sections, r.responses())
		page.Sections = append(page.Sections, r.mainSections()...)
		page.Sections = append(page.Sections, r.power())
	}
	page.Sections = append(page.Sections, r.recordings(), r.firing(), r.overview())
	if analysed {
		page.Sections = append(page.Sections, r.claims(), r.cascades(), r.armsByLayer(), r.dynamics(), r.latents())
	}
	page.Sections = append(page.Sections, r.learning(), r.recipe())
	return cmp.Or(r.failure, page.Write(ctx, folder))
}

// mainSections puts a protocol's arms first, unless it has but one.
func (r *run) mainSections() []Section {
	tracked := tracking{r.analysis("tracked"), r.analysis("courses"), r.read("probes.parquet", maxRows)}.section()
	if r.Results != nil && len(r.Arms)+len(r.Curves) > 1 {
		return []Section{r.arms(), tracked}
	}
	return []Section{r.activity(), tracked, r.arms()}
}

// read returns the first rows of one of the run's tables, if it has that.
func (r *run) read(file string, limit int) rows { return r.readPath(r.folder.File(file), limit) }

func (r *run) analysis(name string) rows { return r.read("analysis_"+name+".parquet", maxRows) }

// trouble is what a reader must know before anything else.
func (r *run) trouble() Section {
	var t Table
	if r.Status != rundir.Done {
		t.Add("Status", strings.TrimSpace(r.Status+" "+r.Error))
	}
	for _, warning := range r.Warnings {
		t.Add("Warning", warning)
	}
	return Section{Tables: []Table{t}}
}

func (r *run) overview() Section {
	var t Table
	if r.Timed != nil {
		t.Add("Simulated", fmt.Sprintf("%g s, in %.3g s of wall time", r.SimulatedSeconds, r.RunSeconds))
	} else {
		if r.TestAccuracy != nil {
			t.Add("Test accuracy", fmt.Sprintf("%.2f%% of %d, choosing the least surprising label", 100**r.TestAccuracy, r.TestRows))
		}
		training := fmt.Sprintf("%d trials, in %.3g s", r.Trials, r.TrainSeconds)
		if r.Results != nil {
			training += ", summed over arms and seeds"
		}
		t.Add("Training", training)
		if r.SpikesPerTrial != nil {
			t.Add("Per trial", fmt.Sprintf("%.0f spikes and %.0f synaptic events", *r.SpikesPerTrial, *r.EventsPerTrial))
		}
	}
	for _, name := range networks.Names(r.Populations) {
		t.Add("Population "+name, fmt.Sprintf("%d neurons, at %.2f Hz", r.Populations[name].Size, r.Populations[name].RateHz))
	}
	t.Add("Made by", fmt.Sprintf("etasim %s, with seed %d and the %s kernels", r.Version, r.Seed, r.Kernel))
	return Section{Title: "The run", Tables: []Table{t}}
}

// recipe lists the keys that differ from those of the preset "paper".
func (r *run) recipe() Section {
	if len(r.paperClaims()) == 0 {
		return Section{}
	}
	paper, err := experiment.Load("paper")
	if err != nil {
		r.failure = cmp.Or(r.failure, err)
		return Section{}
	}
	ours := keysInUse(r.description)
	theirs := keysInUse(paper)
	all := maps.Clone(ours)
	maps.Copy(all, theirs)
	t := Table{Header: []string{"Key", "This run", "The paper"}}
	for _, key := range networks.Names(all) {
		if ours[key] != theirs[key] {
			t.Add(key, cmp.Or(ours[key], "–"), cmp.Or(theirs[key], "–"))
		}
	}
	if len(t.Rows) == 0 {
		t.Add("none", "", "")
	}
	return Section{
		Title: "Where this recipe differs from the paper's", Tables: []Table{t},
		Text: []string{"The verdicts above concern this recipe. The paper's is the preset of that name. Like the authors' code, and unlike " +
			"their text, both take surprise as the mean square of activity and normalise by its root."},
	}
}

// keysInUse returns the keys that shape the training, without unused neuron tables.
func keysInUse(d *experiment.Description) map[string]string {
	expanded, _ := d.Expanded(1)
	used := map[string]bool{}
	keys := map[string]string{}
	for _, p := range expanded.Population {
		used[p.Neuron] = true
	}
	for key, value := range d.Keys() {
		parts := strings.SplitN(key, ".", 3)
		switch parts[0] {
		case "name", "seed", "record", "analysis", "arm", "protocol", "disruption":
		case "neuron":
			if used[parts[1]] {
				keys[key] = value
			}
		default:
			keys[key] = value
		}
	}
	return keys
}
