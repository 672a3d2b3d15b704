package experiment

import (
	"context"
	"errors"

	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/sim/tensor"
)

// Predictor labels new stimuli with a trained network, as that network's test does.
type Predictor struct {
	description *Description
	profile     *data.Profile
}

// Prediction is what a network makes of some stimuli.
type Prediction struct {
	// Classes has the name of each class, or else its number.
	Classes []string
	// Chosen is the class of each stimulus: the one that surprises least.
	Chosen []int
	// Surprise is [stimulus, class].
	Surprise *tensor.Matrix
	// Warnings are what a reader of the labels should know.
	Warnings []string
}

// NewPredictor takes the description of a run and its weights.npz. It does not
// need the run's data, unless the weights have format 1. Settings of the form
// KEY=VALUE change the test, as in [Retest].
func NewPredictor(run *Description, weights string, settings ...string) (*Predictor, error) {
	d, err := Retest(run, weights, settings...)
	if err != nil {
		return nil, err
	}
	d.Record = nil
	d.Responses = nil
	profile, err := requireProfile(weights, d.Data)
	if err != nil {
		return nil, err
	}
	return &Predictor{d, profile}, nil
}

// requireProfile is profileOf for weights that must have one.
func requireProfile(weights string, current *data.Data) (*data.Profile, error) {
	profile, err := profileOf(weights, current)
	if err == nil && profile == nil {
		return nil, errors.New(weights + " says nothing of the data that it was trained on")
	}
	return profile, err
}

// Read opens stimuli in a file or a folder. docs/data.md has the formats.
func (p *Predictor) Read(path string) (*data.Unlabelled, error) {
	return p.description.Data.ReadUnlabelled(path, p.profile)
}

// Predict shows each stimulus with every label. The stimuli are as they were
// stored for training, and it scales them.
func (p *Predictor) Predict(ctx context.Context, stimuli *data.Array, pool *tensor.Pool) (*Prediction, error) {
	set, err := p.description.Data.SetOf(stimuli, p.profile)
	if err != nil {
		return nil, err
	}
	x := &Experiment{Description: p.description, inherited: p.profile}
	task, err := buildLabelled(x, set, course{heldOut: set.Test})
	if err != nil {
		return nil, err
	}
	x.Task = task
	if err := x.Start(pool); err != nil {
		return nil, err
	}
	test, err := x.Run(ctx)
	if err != nil {
		return nil, err
	}
	prediction := &Prediction{Chosen: test.Chosen, Surprise: test.Surprise}
	for class := range set.Classes {
		prediction.Classes = append(prediction.Classes, set.ClassName(class))
	}
	if doubt := set.CheckScale(); doubt != nil {
		prediction.Warnings = append(prediction.Warnings, doubt.Error())
	}
	for _, warning := range task.tester.eventWarnings(set) {
		prediction.Warnings = append(prediction.Warnings, stimuli.Name+" "+warning)
	}
	return prediction, nil
}
