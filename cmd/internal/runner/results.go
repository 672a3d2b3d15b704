package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/cmd/internal/verdict"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// summary describes the run so far. No task may be in a step.
func (r *Run) summary(status string) *rundir.Summary {
	x, first := r.plan, r.principal
	s := &rundir.Summary{
		Format: rundir.Format, Status: status, Name: x.Description.Name, Version: Version(), Seed: x.Description.Seed,
		Kernel: tensor.Kernel(), Workers: r.Workers, BuildSeconds: r.saved.BuildSeconds,
		WeightsSHA256: first.Weights, Warnings: slices.Clone(r.saved.Warnings),
	}
	if x.Data == nil {
		s.Timed = &rundir.Timed{SimulatedSeconds: float64(x.Network.Time(x.Network.Elapsed())) / 1000, RunSeconds: first.Seconds[experiment.Simulating]}
	} else {
		s.Training = &rundir.Training{ClassNames: x.Data.ClassNames, TrainSHA256: r.saved.Data[0], TestSHA256: r.saved.Data[1], AnalysisSeconds: r.analysing.Seconds(), TestRows: x.Split(experiment.Testing).Len()}
		for _, t := range r.tasks {
			s.Trials, s.TrainSeconds = s.Trials+t.Done, s.TrainSeconds+t.Seconds[experiment.Training]
			s.TestSeconds += t.Seconds[experiment.Testing] + t.Seconds[experiment.Probing]
		}
	}
	if x.Conditions != nil {
		if status == rundir.Done {
			s.Results = r.judge()
		}
		return s
	}
	if accuracy, ok := first.Accuracy[experiment.Validating]; ok {
		s.ValidationAccuracy = &accuracy
	}
	if accuracy, ok := first.Accuracy[experiment.Testing]; ok {
		s.TestAccuracy = &accuracy
	}
	summarizeSpikes(s, x.Network)
	return s
}

func (r *Run) probes() (probes []verdict.Probe) {
	for _, t := range r.tasks {
		probes = append(probes, t.Probes...)
	}
	return probes
}

func (r *Run) judge() *verdict.Results {
	d := r.plan.Description
	results := verdict.Judge(verdict.Endpoints(r.probes(), r.plan.ForkStage()), d.Protocol.Reference)
	results.Batch = d.Train.Batch
	doses := map[string]int{}
	for _, c := range r.plan.Conditions {
		outcome := results.Arms[c.Arm]
		if c.Dose != "" {
			outcome = results.Curves[c.Arm][doses[c.Arm]]
			doses[c.Arm]++
		}
		outcome.Control, outcome.Optimizer = d.Arm[c.Arm].Control, strings.Join(c.Description().Optimizers(), ", ")
	}
	return results
}

// summarizeSpikes adds the firing of a network's spiking populations, if it has any.
func summarizeSpikes(s *rundir.Summary, n *networks.Network) {
	spikes, events := 0.0, 0.0
	s.Populations = map[string]rundir.Population{}
	for _, name := range networks.Names(n.Populations) {
		if p := n.Populations[name]; p.Fired != nil && p.Fired.Count > 0 {
			s.Populations[name] = rundir.Population{Size: p.Size, Spikes: p.Fired.Sum, RateHz: float64(networks.Rate(p, p.Fired.Reading))}
			if spikes += p.Fired.Sum; p.Fired.Sum == 0 {
				s.Warnings = append(s.Warnings, fmt.Sprintf("population %s was silent: it fired no spike", name))
			}
		}
	}
	for _, m := range n.Meters() {
		if m.Name == "synaptic_events" {
			events += m.Sum
		}
	}
	if s.Timed != nil {
		s.SynapticEvents = events
	} else if len(s.Populations) > 0 && s.Trials > 0 {
		s.SpikesPerTrial, s.EventsPerTrial = new(spikes/float64(s.Trials)), new(events/float64(s.Trials))
	}
}
