package runner

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks/experiment"
)

// Analysing and Reporting are the phases that follow those of an experiment.
const (
	Analysing experiment.Phase = "analysing"
	Reporting experiment.Phase = "reporting"
)

// derivedTables are all that analyse may write. They are removed when a run goes on.
var derivedTables = []string{
	"probes", "endpoints", "analysis_tracked",
	"analysis_dynamics", "analysis_cascades", "analysis_orders", "analysis_similarity",
	"analysis_trajectories", "analysis_windows", "analysis_linear_probe", "analysis_claims",
}

// findings is what the analysis adds to the summary.
type findings struct {
	verdicts *verdict.Results
	took     time.Duration
}

// measure keeps the measures of a protocol's baseline or probe. A stop waits
// for it, as a checkpoint no longer has the evaluation.
func (p *part) measure(e *experiment.Evaluation) error {
	at := verdict.Probe{Seed: p.plan.Seed, Stage: p.x.Status().Stage, Weights: p.x.Network.WeightsHash()}
	at.Arm, at.Dose = p.armAndDose()
	if p.trunk != nil {
		at.Trials = p.Done
	}
	novel := p.run.experiment.Report().Comparison.NovelClasses
	p.Probes = append(p.Probes, verdict.Measure(at, e.Score, e.Layers, novel)...)
	if !p.x.Description.Analysis.Track || p.trunk == nil {
		return nil
	}
	rows, err := analysis.Track(p.x, analysis.Tracked{Seed: p.plan.Seed, Arm: p.condition(), Trials: at.Trials})
	p.Tracked = append(p.Tracked, rows...)
	return err
}

// analyse writes the tables that need all parts to be finished.
func (r *Run) analyse(ctx context.Context) error {
	r.showPhase(Analysing)
	if err := ctx.Err(); err != nil {
		return err
	}
	if comparison := r.experiment.Report().Comparison; comparison != nil {
		return r.compareArms(comparison)
	}
	if !r.experiment.Description.Analysis.Enabled {
		return nil
	}
	if _, ok := r.experiment.Observer(); !ok {
		return nil
	}
	began := time.Now()
	a, err := analysis.Analyse(r.experiment)
	if err != nil {
		return err
	}
	r.findings.took = time.Since(began)
	return errors.Join(
		writeDerived(r, "analysis_dynamics", a.Dynamics),
		writeDerived(r, "analysis_cascades", a.Cascades),
		writeDerived(r, "analysis_orders", a.Orders),
		writeDerived(r, "analysis_similarity", a.Similarity),
		writeDerived(r, "analysis_trajectories", a.Trajectories),
		writeDerived(r, "analysis_windows", a.Windows),
		writeDerived(r, "analysis_linear_probe", a.LinearProbe),
		writeDerived(r, "analysis_claims", a.Claims),
	)
}

func (r *Run) compareArms(comparison *experiment.Comparison) error {
	var probes []verdict.Probe
	var tracked []analysis.Tracked
	for _, p := range r.parts {
		probes = append(probes, p.Probes...)
		tracked = append(tracked, p.Tracked...)
	}
	endpoints := verdict.Endpoints(probes, comparison.ForkStage)
	if slices.ContainsFunc(endpoints, func(p verdict.Probe) bool { return p.Arm != "" }) {
		r.findings.verdicts = r.judge(endpoints, comparison)
	}
	return errors.Join(
		writeDerived(r, "probes", probes),
		writeDerived(r, "endpoints", endpoints),
		writeDerived(r, "analysis_tracked", tracked),
	)
}

func (r *Run) judge(endpoints []verdict.Probe, comparison *experiment.Comparison) *verdict.Results {
	d := r.experiment.Description
	results := verdict.Judge(endpoints, d.Protocol.Reference)
	results.Batch = d.Train.Batch
	for _, c := range comparison.Conditions {
		outcome := results.Arms[c.Arm]
		for _, dosed := range results.Curves[c.Arm] {
			if dosed.Dose == string(c.Dose) {
				outcome = dosed
			}
		}
		// A condition that has failed in every seed has no outcome.
		if outcome != nil {
			outcome.Control = d.Arm[c.Arm].Control
			outcome.Optimizer = strings.Join(c.Description().Optimizers(), ", ")
		}
	}
	return results
}
