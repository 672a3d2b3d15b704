package experiment

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
)

// Retest returns the experiment that tests the weights of a finished one,
// without training, under settings of the form KEY=VALUE. [New] then refuses
// any setting that cannot change the test.
func Retest(run *Description, weights string, settings ...string) (*Description, error) {
	if run.Train == nil {
		return nil, errors.New("the experiment has no labelled trials to test on")
	}
	var problems sim.Problems
	for _, setting := range settings {
		key := settingKey(setting)
		if isWithin(key, "train", "stage", "protocol", "arm", "sweep") {
			problems.Add(key, "does not apply to a test, which trains nothing; to train on from these weights, run an experiment with network.weights")
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}

	test, err := run.With(run.principalSettings()...)
	if err != nil {
		return nil, err
	}
	test.Name += "-test"
	test.Network.Weights = weights
	test.Data.Inherit = true
	choosesDisruptions := slices.ContainsFunc(settings, func(s string) bool { return isWithin(settingKey(s), "disruptions") })
	if err := run.checkTestDisruptions(settings); err != nil {
		return nil, err
	}
	test.keepProbeDisruptions(choosesDisruptions)
	kept := networks.Names(test.Disruption)
	test.removeTraining()
	isSet := func(keys ...string) bool {
		return slices.ContainsFunc(settings, func(s string) bool { return slices.Contains(keys, strings.ToLower(settingKey(s))) })
	}
	newFile := isSet("data", "data.path", "data.test_path")
	if newFile {
		test.Data.TestLimit = nil
	}
	if isSet("data.test_path") {
		test.Data.TestShare = nil
	}
	test, err = test.With(settings...)
	if err != nil {
		return nil, err
	}
	if newFile && !isSet("data.test_share") {
		test = test.onAllNewRows(isSet("data.test_path"))
	}
	test.retest = true
	if !choosesDisruptions {
		test.keptDisruptions = slices.DeleteFunc(kept, func(name string) bool { return test.Disruption[name] == nil })
	}
	return test, nil
}

// onAllNewRows returns a test of every row of a file, if the network was trained on
// none of them and the file has no test set of its own. A file with the run's own
// rows keeps its split. A new test set does without training rows that are gone.
func (d *Description) onAllNewRows(newTestSet bool) *Description {
	var settings []string
	keys := maps.Collect(d.Keys())
	if newTestSet {
		path, _ := strconv.Unquote(keys["data.path"])
		if _, err := os.Stat(path); err == nil {
			return d
		}
		settings = []string{"data.path=" + keys["data.test_path"], `data.test_path=""`}
	}
	whole, err := d.With(append(settings, "data.test_share=1", "analysis.probe=false")...)
	if err != nil {
		return d
	}
	// Whatever is wrong with the data shows when the test is built.
	set, err := (&Experiment{Description: whole}).openData()
	if err != nil || set.Load() != nil || !set.IsNew() && !newTestSet {
		return d
	}
	whole.origin = d.origin // so that the user's settings are still judged
	return whole
}

// principalSettings returns those of the condition whose weights a protocol keeps.
func (d *Description) principalSettings() []string {
	if d.Protocol == nil {
		return nil
	}
	c := Condition{Arm: d.principalArm()}
	if doses := d.Arm[c.Arm].Doses; len(doses) > 0 {
		c.Dose = doses[0]
	}
	return d.settingsOf(&c)
}

// principalArm returns the reference, or else the first arm.
func (d *Description) principalArm() string {
	if d.Protocol.Reference != "" {
		return d.Protocol.Reference
	}
	return networks.Names(d.Arm)[0]
}

// checkTestDisruptions refuses settings that turn on a disruption of the run which no test can show.
func (d *Description) checkTestDisruptions(settings []string) error {
	var chosen struct {
		Disruptions []string `toml:"disruptions" is:"one-or-many"`
	}
	for _, setting := range settings {
		// Any other mistake is reported when the settings are applied.
		if layer, err := schema.Setting(setting, "."); err == nil {
			_ = schema.Decode(schema.Document{layer}, &chosen)
		}
	}
	for _, name := range chosen.Disruptions {
		if table := d.Disruption[name]; table != nil && !actsInProbes(table) {
			return sim.Refuse("disruptions", "%q acts only in training, and a test trains nothing; to test under it, "+
				"give a [disruption.NAME] table of the circuit without during", name)
		}
	}
	return nil
}

// keepProbeDisruptions leaves the disruptions of the circuit that applied in the
// run's last probe. With all, it also leaves those that a test could turn on.
func (d *Description) keepProbeDisruptions(all bool) {
	active := d.ActiveDisruptions()
	if d.Protocol != nil {
		active = d.Arm[d.principalArm()].Disruptions
	}
	stages := d.stageNames()
	for name, table := range d.Disruption {
		applied := slices.Contains(active, name) && (table.Stages == nil || slices.Contains(table.Stages, stages[len(stages)-1]))
		table.Stages = nil
		if !actsInProbes(table) || !applied && !all {
			delete(d.Disruption, name)
		}
	}
	d.Disruptions = nil
}

// removeTraining leaves a description that only tests.
func (d *Description) removeTraining() {
	// Whether trials run on into one another decides how late a modulator may
	// arrive, so that much of the stages stays.
	names := d.stageNames()
	stages := map[string]*Stage{}
	for _, name := range names {
		stages[name] = &Stage{Plasticity: true, Reset: d.resets(name)}
	}
	d.Stage = nil
	d.Train = &Train{Batch: 1, ValidateEvery: 1}
	if slices.ContainsFunc(names, func(name string) bool { return !stages[name].Reset }) {
		d.Stage = stages
		d.Train.Stages = names
	}
	d.Trial.Negatives = "uniform" // the data may now lack given ones
	d.Protocol = nil
	d.Arm = nil
	d.Sweep = nil
	d.Analysis.Track = false
}
