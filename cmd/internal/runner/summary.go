package runner

import (
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
)

// summary describes the run so far. No part may be in a step.
func (r *Run) summary(status string) *rundir.Summary {
	s := &rundir.Summary{
		Format:           rundir.Format,
		Status:           status,
		Name:             r.Name(),
		Version:          Version(),
		Seed:             r.experiment.Description.Seed,
		Kernel:           r.saved.Kernel,
		Workers:          r.Workers,
		ExperimentSHA256: hashOf(r.saved.Experiment),
		BuildSeconds:     r.saved.BuildSeconds,
		WeightsSHA256:    r.principal.Weights,
		Warnings:         r.warnings(),
	}
	report := r.experiment.Report()
	if report.Clock != nil {
		s.Timed = &rundir.Timed{
			SimulatedSeconds: report.Clock.SimulatedSeconds,
			RunSeconds:       r.principal.Seconds[experiment.Simulating],
		}
	}
	if report.Data != nil {
		s.Training = r.training(report.Data)
	}
	if status == rundir.Done || status == rundir.Failed {
		s.Results = r.findings.verdicts
		s.Contrasts = r.findings.contrasts
	}
	r.layout.describe(s)
	return s
}

func (r *Run) training(data *experiment.DataReport) *rundir.Training {
	t := &rundir.Training{
		TrainSHA256:     data.TrainSHA256,
		TestSHA256:      data.TestSHA256,
		ClassNames:      data.ClassNames,
		TestRows:        data.TestRows,
		AnalysisSeconds: r.findings.took.Seconds(),
		Dynamics:        r.findings.digest,
	}
	for _, p := range r.parts {
		t.Trials += p.Done
		t.TrainSeconds += p.Seconds[experiment.Training]
		t.TestSeconds += p.Seconds[experiment.Testing] + p.Seconds[experiment.Probing]
	}
	return t
}
