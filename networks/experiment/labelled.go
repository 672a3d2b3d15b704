package experiment

import (
	"errors"
	"fmt"
	"math"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/recorders"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// labelled is the task that trains a network on labelled stimuli, and
// evaluates it on rows that are held out.
type labelled struct {
	course
	x       *Experiment
	data    *data.Set
	trainer *trainer
	// The tester has a network of its own, so that testing cannot disturb training.
	tester *tester
	// So has the player of sequences. It is nil if there are no [responses].
	player *player

	scoring *Evaluation // under way, or nil
	tested  bool
}

// course says when a labelled task evaluates, and on which rows.
type course struct {
	materials *materials
	// heldOut has the rows of the test and of the probes.
	heldOut data.Split
	// validates is set if the validation rows are scored during training.
	validates bool
	// probes is the number of probes in each stage. They take the place of the test.
	probes int
	// recordsProbes is set if a recording of the test covers every probe, and
	// has columns that tell them apart.
	recordsProbes bool
	// In an arm, trunk is the network that it forks from, and firstStage the index of its first stage.
	trunk      *networks.Network
	firstStage int
}

func newLabelled(x *Experiment) (*labelled, error) {
	set, err := x.openData()
	if err != nil {
		return nil, err
	}
	return buildLabelled(x, set, course{heldOut: set.Test, validates: set.Validation.Len() > 0})
}

// buildLabelled builds the networks of a task on data that is open already.
func buildLabelled(x *Experiment, set *data.Set, c course) (*labelled, error) {
	d := x.Description
	x.expanded, _ = d.Expanded(set.Features)
	if d.Protocol != nil && d.Disruptions == nil {
		x.expanded.Disruptions = []string{} // only arms have any
	}
	if c.materials == nil {
		c.materials = newMaterials(set)
	}
	l := &labelled{course: c, x: x, data: set}
	var err error
	l.trainer, err = newTrainer(d, &x.expanded, c.materials)
	if err != nil {
		return nil, err
	}
	l.tester, err = newTester(d, &x.expanded, set)
	if err != nil {
		return nil, err
	}
	l.tester.ExpectWeights(l.tester.Stored()) // it always takes the trainer's
	l.tester.stage = func() string {
		name, _ := l.trainer.Stage()
		return name
	}
	x.Network = l.trainer.Network
	if err := d.Analysis.check(l.tester.presenter, set); err != nil {
		return nil, err
	}
	if d.PlaysSequences() {
		l.player, err = newPlayer(d, &x.expanded, c.materials)
		if err != nil {
			return nil, err
		}
	}
	return l, x.equip(l.recordingSite)
}

// variant builds another labelled task on the same data.
func (l *labelled) variant(d Description, seed int64, c course) (*labelled, error) {
	d.Seed = seed
	x := &Experiment{Description: &d}
	task, err := buildLabelled(x, l.data, c)
	x.Task = task
	return task, err
}

func (l *labelled) recordingSite(r *recorders.Recorder) (*networks.Network, recorders.Trials) {
	var network *networks.Network
	var trials recorders.Trials
	switch r.During {
	case "test":
		l.tester.end = l.tester.Length // a recorder may look past the readout
		network = l.tester.Network
		trials = l.tester.recordedTrials(l.recordsEvaluation)
	case "sequences":
		network = l.player.Network
		trials = l.player.recordedTrials(l.recordsEvaluation)
	default:
		return l.trainer.Network, l.trainer.recordedTrials()
	}
	if l.recordsProbes {
		trials = l.withProbeColumns(trials)
	}
	return network, trials
}

// recordsEvaluation reports whether the evaluation under way belongs in a
// recording of the test.
func (l *labelled) recordsEvaluation() bool {
	if l.scoring == nil || l.scoring.Phase == Validating {
		return false
	}
	return l.recordsProbes || l.trainer.Done()
}

// withProbeColumns adds the stage, and the number of the probe within it, after
// the first column. The baseline at the end of a trunk is probe 0.
func (l *labelled) withProbeColumns(trials recorders.Trials) recorders.Trials {
	stage := recorders.Column{Name: "stage", Type: recorders.Label, Labels: l.x.Description.stageNames()}
	added := []recorders.Column{trials.Columns[0], stage, {Name: "probe"}}
	trials.Columns = append(added, trials.Columns[1:]...)
	fill := trials.Fill
	trials.Fill = func(values []float64, row int) {
		fill(values[2:], row)
		values[0] = values[2]
		values[1] = float64(l.trainer.stage)
		values[2] = l.probesDue(l.trainer.stageBatches)
	}
	return trials
}

func (l *labelled) trains() bool {
	batches, _ := l.trainer.Total()
	return batches > 0
}

func (l *labelled) profile() *data.Profile {
	if !l.trains() {
		return l.data.Profile(false)
	}
	return l.materials.profile()
}

func (l *labelled) start(pool *tensor.Pool) error {
	loaded := make(chan error)
	go func() { loaded <- l.loadData() }()
	var problems sim.Problems
	problems.Include("", l.x.startNetwork(pool))
	l.tester.Start(pool)
	if l.player != nil {
		l.player.Start(pool)
	}
	problems.Include("", <-loaded)
	return problems.Err()
}

func (l *labelled) Phase() Phase {
	switch {
	case l.scoring != nil:
		return l.scoring.Phase
	case !l.trainer.Done():
		return Training
	case l.probes == 0 && !l.tested:
		return Testing
	}
	return Finished
}

func (l *labelled) Step() (*Evaluation, error) {
	switch phase := l.Phase(); phase {
	case Finished:
		return nil, nil
	case Training:
		return nil, l.train()
	default:
		return l.score(phase)
	}
}

// train runs one batch, and begins an evaluation if one is then due.
func (l *labelled) train() error {
	if err := l.trainer.Step(); err != nil {
		return err
	}
	done := l.trainer.stageBatches
	stageOver := done == l.trainer.current().batches()
	switch {
	case l.probesDue(done) > l.probesDue(done-1):
		l.beginEvaluation(Probing)
	case l.validates && (stageOver || l.validationsDue(done) > l.validationsDue(done-1)):
		l.beginEvaluation(Validating)
	}
	return nil
}

// slack keeps rounding from moving a count that should be whole.
const slack = 1e-9

// probesDue counts the probes that fall within so many batches of the current stage.
func (l *labelled) probesDue(batches int64) float64 {
	if l.probes == 0 {
		return 0
	}
	between := float64(l.trainer.current().batches()) / float64(l.probes)
	return math.Floor(float64(batches)/between + slack)
}

// validationsDue does the same for validations.
func (l *labelled) validationsDue(batches int64) float64 {
	s := l.trainer.current()
	between := l.x.Description.Train.ValidateEvery * float64(s.size())
	return math.Floor(float64(s.trials(batches))/between + slack)
}

// rows returns the rows on which a phase scores.
func (l *labelled) rows(phase Phase) data.Split {
	if phase == Validating {
		return l.data.Validation
	}
	return l.heldOut
}

func (l *labelled) beginEvaluation(phase Phase) {
	l.tester.CopyWeights(l.trainer.Network)
	l.scoring = &Evaluation{Phase: phase, Score: l.tester.NewScore(l.rows(phase))}
	for _, layer := range l.tester.Readout {
		l.scoring.Layers = append(l.scoring.Layers, layer.Name)
	}
}

// score scores one batch, and returns the evaluation if that completes it.
func (l *labelled) score(phase Phase) (*Evaluation, error) {
	if l.scoring == nil {
		l.beginEvaluation(Testing)
	}
	evaluation := l.scoring
	if err := l.tester.Step(l.rows(phase), evaluation.Score); err != nil {
		return nil, err
	}
	if !evaluation.Done() {
		return nil, nil
	}
	if l.player != nil && phase != Validating {
		var err error
		evaluation.Playback, err = l.player.play(l.trainer)
		if err != nil {
			return nil, err
		}
	}
	stageOver := l.probes > 0 && l.trainer.stageBatches == l.trainer.current().batches()
	evaluation.Endpoint = phase == Testing || stageOver && l.trainer.stage == l.firstStage
	l.scoring = nil
	if phase == Testing {
		l.tested = true
	}
	return evaluation, nil
}

func (l *labelled) Save() *State {
	s := &State{Network: l.trainer.Save(l.savedFrom()), Tested: l.tested, Inherited: packProfile(l.x.inherited)}
	if l.scoring != nil {
		s.Scoring = &Evaluation{Phase: l.scoring.Phase, Score: l.scoring.clone()}
	}
	return s
}

func (l *labelled) Restore(s *State) error {
	t := l.trainer
	if err := t.Restore(s.Network); err != nil {
		return err
	}
	if t.stage > 0 && t.stage >= len(t.stages) {
		return errors.New("the run is in a stage that the experiment lacks")
	}
	if len(t.stages) > 0 && t.stageBatches > t.current().batches() {
		_, epochs := t.Stage()
		return fmt.Errorf("the run is at epoch %g, which is past its end", epochs)
	}
	// If training has been lengthened, its test is still to come.
	l.tested = s.Tested && t.Done()
	l.scoring = nil
	if s.Scoring != nil && (s.Scoring.Phase != Testing || t.Done()) {
		l.beginEvaluation(s.Scoring.Phase)
		l.scoring.Score = s.Scoring.clone()
	}
	return nil
}
