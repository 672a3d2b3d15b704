package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/cmd/internal/responses"
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks/experiment"
)

// measureResponses keeps the responses to sequences, and at the endpoint of a
// protocol what the planning of studies needs.
func (p *part) measureResponses(e *experiment.Evaluation) error {
	d := p.x.Description
	at := verdict.Place{Seed: p.plan.Seed, Stage: p.x.Status().Stage, Endpoint: e.Endpoint}
	at.Arm, at.Dose = p.armAndDose()
	if p.trunk != nil {
		at.Trials = p.Done
	}
	if e.Playback != nil {
		p.Responses.Add(responses.Measure(e.Playback, at, d.Responses.FalseDiscoveryRate))
	}
	if d.Protocol == nil || !e.Endpoint || at.Dose != "" {
		return nil
	}
	recordings := responses.Recordings(d.Protocol.Power)
	if e.Playback != nil {
		p.Spreads = append(p.Spreads, responses.SpreadOfContrasts(e.Playback, at, recordings)...)
	}
	if p.trunk == nil || d.Protocol.Reference == "" {
		return nil
	}
	observer, _ := p.x.Observer()
	novel := p.run.experiment.Report().Comparison.NovelClasses
	spreads, err := analysis.SpreadOfPrediction(context.Background(), observer, at, novel, recordings)
	p.Spreads = append(p.Spreads, spreads...)
	return err
}

// keepWeights writes those of a trunk or an arm at its endpoint, if the protocol asks for them.
func (p *part) keepWeights(e *experiment.Evaluation) error {
	protocol := p.x.Description.Protocol
	if protocol == nil || !protocol.KeepWeights || !e.Endpoint {
		return nil
	}
	if err := os.MkdirAll(p.run.Folder.File(rundir.ArmsDir), 0o777); err != nil {
		return err
	}
	return p.run.Folder.Write(filepath.Join(rundir.ArmsDir, p.plan.ID+".npz"), p.x.WriteWeights)
}

// judgeResponses writes the tables of responses, and for a protocol that of power.
func (r *Run) judgeResponses(comparison *experiment.Comparison) error {
	d := r.experiment.Description
	var all responses.Tables
	var pilot verdict.Pilot
	for _, p := range r.parts {
		all.Add(p.Responses)
		pilot.Probes = append(pilot.Probes, p.Probes...)
		pilot.Spreads = append(pilot.Spreads, p.Spreads...)
	}
	var needs []verdict.Need
	if comparison != nil {
		pilot.Contrasts = all.Contrasts
		pilot.Stage = comparison.ForkStage
		pilot.Reference = d.Protocol.Reference
		pilot.Target = d.Protocol.Power.Target
		pilot.Recordings = responses.Recordings(d.Protocol.Power)
		needs = pilot.Needs()
	}
	r.findings.contrasts = verdict.JudgeContrasts(all.Contrasts, pilot.Reference)
	return errors.Join(
		writeDerived(r, "analysis_responses", all.Courses),
		writeDerived(r, "analysis_contrasts", all.Contrasts),
		writeDerived(r, "analysis_neurons", all.Neurons),
		writeDerived(r, "analysis_neuron_contrasts", all.NeuronContrasts),
		writeDerived(r, "analysis_error_neurons", all.ErrorNeurons),
		writeDerived(r, "analysis_power", needs),
	)
}
