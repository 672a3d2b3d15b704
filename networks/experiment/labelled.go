package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/etasim/etasim/internal/schema"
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
	if d.Responses != nil {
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

func (l *labelled) vet() error {
	d := l.x.Description
	if l.data.Undivided() && (l.trains() && !d.Data.Overlap || d.Analysis.LinearProbe) {
		return sim.Refuse("data", "has only test rows, so there are none to train the network or a linear probe on; "+
			"give x_train and y_train, or a test_share below 1")
	}
	for _, s := range l.trainer.stages {
		if !s.Reset && !d.Data.Shuffle && s.batch > 1 && s.batches() > 0 {
			return sim.Refuse(schema.Key("stage", s.name, "reset"),
				"is false and so is data.shuffle, but train.batch = %d deals the rows out to as many networks side by side, "+
					"and none would see them in their order; set train.batch = 1", d.Train.Batch)
		}
	}
	return cmp.Or(l.x.expanded.Vet(l.x.Network), l.vetData())
}

// vetData refuses doubtful data. A run's own data was accepted when the run
// began, so it passes in a test of that run.
func (l *labelled) vetData() error {
	d := l.x.Description
	ownData := d.retest
	for key := range d.origin.Settings() {
		ownData = ownData && !isWithin(key, "data")
	}
	if ownData {
		return nil
	}
	return under("data", l.data.Doubts())
}

// loadData loads the stimuli, and vets in a new experiment what only they can show.
func (l *labelled) loadData() error {
	if err := l.data.Load(); err != nil {
		return under("data", err)
	}
	if err := l.materials.load(); err != nil {
		return err
	}
	if !l.x.isNew {
		return nil
	}
	if err := l.materials.checkUnseen(); err != nil {
		return err
	}
	if err := l.data.CheckUnseen(l.heldOut); err != nil {
		return under("data", err)
	}
	if l.validates && l.trains() && l.data.CheckUnseen(l.data.Validation) != nil {
		l.x.warnings = append(l.x.warnings, "validates on rows that its starting weights were trained on")
	}
	return l.vetData()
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

func (l *labelled) Status() Status {
	s := Status{
		Done:      l.trainer.Trials,
		Trials:    l.trainer.Trials,
		Simulated: sim.Tick(l.trainer.Batches) * l.trainer.Length,
		ToScore:   int64(l.rows(l.Phase()).Len()),
	}
	_, s.Total = l.trainer.Total()
	s.Stage, s.Epochs = l.trainer.Stage()
	if l.scoring != nil {
		s.Scored = int64(len(l.scoring.Chosen))
	}
	return s
}

func (l *labelled) Position() []Coordinate {
	status := l.Status()
	var position []Coordinate
	if l.x.Description.Stage != nil {
		position = append(position, Coordinate{"stage", status.Stage})
	}
	return append(position,
		Coordinate{"trials", strconv.FormatInt(status.Trials, 10)},
		Coordinate{"epochs", strconv.FormatFloat(status.Epochs, 'g', 6, 64)})
}

func (l *labelled) Report() Report {
	set := l.data
	batches, trials := l.trainer.Total()
	r := Report{
		Unit:           Trials,
		AccuracyColumn: "validation_accuracy",
		Lines: []string{
			fmt.Sprintf("Data: %d features, %d classes; %d training, %d validation and %d test rows.",
				set.Features, set.Classes, set.Train.Len(), set.Validation.Len(), set.Test.Len()),
			fmt.Sprintf("Training: %d trials in %d batches.", trials, batches),
		},
		Data: &DataReport{ClassNames: set.ClassNames, TestRows: l.heldOut.Len(), Bytes: l.materials.bytes()},
	}
	r.Data.TrainSHA256, r.Data.TestSHA256 = set.Hashes()
	r.Data.TrainSHA256 = l.materials.hashWith(r.Data.TrainSHA256)
	r.Warnings = append(set.Warnings(), l.tester.eventWarnings(set)...)
	if columns := set.Columns(); len(columns) > 0 {
		r.Lines = append(r.Lines, fmt.Sprintf("Features: from the columns %.2000s.", fmt.Sprintf("%q", columns)))
	}
	if l.player != nil {
		r.Lines = append(r.Lines, l.player.describe())
	}
	if d := l.x.Description; len(d.Sequence) > 0 && !l.materials.hasSequences() && !d.retest {
		r.Warnings = append(r.Warnings, "has a [sequence] table, but plays none; name it in responses.sequences, or in a stage")
	}
	if doubts := set.Doubts(); doubts != nil {
		r.Warnings = append(r.Warnings, "has doubtful data: "+oneLine(under("data", doubts)))
	}
	return r
}

func (l *labelled) Parts() []*Part { return whole(l.x, l.networkBytes(), l.stateBytes()) }

// networkBytes returns the memory of the networks, and of what the task keeps for each row of the data.
func (l *labelled) networkBytes() int64 {
	total := l.trainer.Bytes() + l.tester.Bytes()
	if l.player != nil {
		total += l.player.bytes()
	}
	// Each stage has room to list every row, and an epoch has them in its order.
	total += int64(l.data.Train.Len()) * int64(4*len(l.trainer.stages)+8)
	for _, s := range l.trainer.stages {
		if s.sequence != nil {
			total += s.sequence.bytes()
		}
	}
	// A score is copied when it is saved.
	scored := int64(max(l.heldOut.Len(), l.data.Validation.Len()))
	return total + 2*scored*scoreRowBytes(l.data.Classes, len(l.tester.Readout))
}

func (l *labelled) Bytes() int64 { return l.materials.bytes() + l.networkBytes() }

func (l *labelled) stateBytes() int64 { return l.trainer.SnapshotBytes(l.savedFrom()) }

// savedFrom returns the shortest lifetime that matters between two batches.
func (l *labelled) savedFrom() sim.Lifetime {
	if l.trainer.Continues {
		return sim.Working // the next trial may start where this one ended
	}
	return sim.WholeRun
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
