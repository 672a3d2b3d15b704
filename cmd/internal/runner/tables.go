package runner

import (
	"errors"
	"time"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks/experiment"
)

// conclude writes the tables that need all tasks to be finished.
func (r *Run) conclude() error {
	if r.plan.Conditions != nil {
		var tracked []analysis.Tracked
		for _, t := range r.tasks {
			tracked = append(tracked, t.Tracked...)
		}
		return errors.Join(
			rundir.WriteTable(r.Folder, "probes", r.probes()),
			rundir.WriteTable(r.Folder, "endpoints", verdict.Endpoints(r.probes(), r.plan.ForkStage())),
			rundir.WriteTable(r.Folder, "analysis_tracked", tracked))
	}
	if r.plan.Trainer == nil || !r.plan.Description.Analysis.Enabled {
		return nil
	}
	began := time.Now()
	a, err := analysis.Analyse(r.plan)
	if r.analysing = time.Since(began); err != nil {
		return err
	}
	f := r.Folder
	return errors.Join(
		rundir.WriteTable(f, "analysis_dynamics", a.Dynamics), rundir.WriteTable(f, "analysis_cascades", a.Cascades),
		rundir.WriteTable(f, "analysis_orders", a.Orders), rundir.WriteTable(f, "analysis_similarity", a.Similarity),
		rundir.WriteTable(f, "analysis_trajectories", a.Trajectories), rundir.WriteTable(f, "analysis_windows", a.Windows),
		rundir.WriteTable(f, "analysis_linear_probe", a.LinearProbe), rundir.WriteTable(f, "analysis_claims", a.Claims))
}

// testRow is a row of test.parquet.
type testRow struct {
	Stimulus int32   `parquet:"stimulus"`
	Truth    int32   `parquet:"true_label"`
	Label    int32   `parquet:"label"`
	Surprise float32 `parquet:"surprise"`
	Chosen   bool    `parquet:"chosen"`
}

func writeTest(folder *rundir.Folder, score *experiment.Score) error {
	rows := make([]testRow, 0, len(score.Surprise.Values()))
	for stimulus, truth := range score.Truth {
		for label, surprise := range score.Surprise.Row(stimulus) {
			rows = append(rows, testRow{int32(stimulus), int32(truth), int32(label), surprise, label == score.Chosen[stimulus]})
		}
	}
	return rundir.WriteTable(folder, "test", rows)
}
