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
	"probes", "endpoints", "analysis_tracked", "analysis_courses",
	"analysis_dynamics", "analysis_cascades", "analysis_orders", "analysis_similarity",
	"analysis_trajectories", "analysis_windows", "analysis_linear_probe", "analysis_claims",
	"analysis_responses", "analysis_contrasts", "analysis_neurons", "analysis_neuron_contrasts",
	"analysis_error_neurons", "analysis_power",
}

// findings is what the analysis adds to the summary.
type findings struct {
	verdicts  *verdict.Results
	contrasts []*verdict.Finding
	digest    *analysis.Digest
	took      time.Duration
}

// measure keeps the measures of a protocol's baseline or probe. A stop waits
// for it, as a checkpoint no longer has the evaluation.
func (p *part) measure(e *experiment.Evaluation) error {
	ctx := context.Background()
	observer, _ := p.x.Observer()
	at := verdict.Probe{Seed: p.plan.Seed, Stage: p.x.Status().Stage, Weights: p.x.Network.WeightsHash()}
	at.Arm, at.Dose = p.armAndDose()
	if p.trunk != nil {
		at.Trials = p.Done
	}
	probes, err := analysis.Probe(ctx, observer, at, e.Score, p.run.experiment.Report().Comparison.NovelClasses)
	if err != nil {
		return err
	}
	p.Probes = append(p.Probes, probes...)
	if !p.x.Description.Analysis.Track || p.trunk == nil {
		return nil
	}
	tracked, courses, err := analysis.Track(ctx, observer, analysis.Place{Seed: p.plan.Seed, Arm: p.condition(), Trials: at.Trials})
	p.Tracked = append(p.Tracked, tracked...)
	p.Courses = append(p.Courses, courses...)
	return err
}

// judgeClaims judges the network of each seed at the end of a protocol, in the
// arm that stands for the run.
func (p *part) judgeClaims(ctx context.Context) error {
	if p.trunk == nil || p.plan.Condition != p.run.principal.plan.Condition || !p.x.Description.Analysis.Enabled {
		return nil
	}
	observer, _ := p.x.Observer()
	results, err := analysis.Analyse(ctx, observer, p.Accuracy[experiment.Probing])
	if err != nil {
		return err
	}
	p.Claims = results.Claims
	return nil
}

// analyse writes the tables that need all parts to be finished.
func (r *Run) analyse(ctx context.Context) error {
	r.showPhase(Analysing)
	if err := ctx.Err(); err != nil {
		return err
	}
	comparison := r.experiment.Report().Comparison
	if err := r.judgeResponses(comparison); err != nil {
		return err
	}
	if comparison != nil {
		return r.compareArms(comparison)
	}
	if !r.experiment.Description.Analysis.Enabled {
		return nil
	}
	observer, ok := r.experiment.Observer()
	if !ok {
		return nil
	}
	began := time.Now()
	a, err := analysis.Analyse(ctx, observer, r.principal.Accuracy[experiment.Testing])
	if err != nil {
		return err
	}
	r.findings.took = time.Since(began)
	r.findings.digest = a.Digest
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
	var all taskState
	for _, p := range r.parts {
		all.Probes = append(all.Probes, p.Probes...)
		all.Tracked = append(all.Tracked, p.Tracked...)
		all.Courses = append(all.Courses, p.Courses...)
		all.Claims = append(all.Claims, p.Claims...)
	}
	endpoints := verdict.Endpoints(all.Probes, comparison.ForkStage)
	if slices.ContainsFunc(endpoints, func(p verdict.Probe) bool { return p.Arm != "" }) {
		r.findings.verdicts = r.judge(all.Probes, comparison)
	}
	return errors.Join(
		writeDerived(r, "probes", all.Probes),
		writeDerived(r, "endpoints", endpoints),
		writeDerived(r, "analysis_tracked", all.Tracked),
		writeDerived(r, "analysis_courses", all.Courses),
		writeDerived(r, "analysis_claims", all.Claims),
	)
}

func (r *Run) judge(probes []verdict.Probe, comparison *experiment.Comparison) *verdict.Results {
	d := r.experiment.Description
	results := verdict.Judge(probes, comparison.ForkStage, d.Protocol.Reference)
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
