package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/table"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
)

// maxRows limits what is read of any table.
const maxRows = 300_000

// run is a run folder that is being reported. Its first error sticks.
type run struct {
	*rundir.Summary
	folder      *rundir.Folder
	description *experiment.Description
	failure     error
}

// Write writes the report of the run in a folder.
func Write(ctx context.Context, folder *rundir.Folder, summary *rundir.Summary, d *experiment.Description) error {
	r := &run{Summary: summary, folder: folder, description: d}
	page := Page{Title: summary.Name, Sections: []Section{r.overview()}}
	if r.Status == rundir.Done || r.Results != nil {
		page.Sections = append(page.Sections, r.claims(), r.arms(), r.tracked())
	}
	page.Sections = append(page.Sections, r.learning())
	if r.Status == rundir.Done {
		page.Sections = append(page.Sections, r.dynamics(), r.cascades(), r.latents())
	}
	page.Sections = append(page.Sections, r.recordings(), r.recipe())
	return cmp.Or(r.failure, page.Write(ctx, folder))
}

// read returns a table's first rows, or none if the run has no such table.
func (r *run) read(file string, limit int) rows {
	content, err := table.Rows(r.folder.File(file), limit)
	if !errors.Is(err, fs.ErrNotExist) {
		r.failure = cmp.Or(r.failure, err)
	}
	return content
}

func (r *run) analysis(name string) rows { return r.read("analysis_"+name+".parquet", maxRows) }

func (r *run) overview() Section {
	var t Table
	t.Add("Status", strings.TrimSpace(r.Status+" "+r.Error))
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
	for _, warning := range r.Warnings {
		t.Add("Warning", warning)
	}
	t.Add("Made by", fmt.Sprintf("etasim %s, with seed %d and the %s kernels", r.Version, r.Seed, r.Kernel))
	return Section{Tables: []Table{t}}
}

// recipe lists the keys that differ from those of the preset "paper".
func (r *run) recipe() Section {
	paper, err := experiment.Load("paper")
	if r.failure = cmp.Or(r.failure, err); err != nil || r.Training == nil {
		return Section{}
	}
	ours, theirs := keysInUse(r.description), keysInUse(paper)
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
	used, keys := map[string]bool{}, map[string]string{}
	for _, p := range expanded.Population {
		used[p.Neuron] = true
	}
	for key, value := range d.Keys() {
		switch parts := strings.SplitN(key, ".", 3); parts[0] {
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
