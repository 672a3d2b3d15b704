package cmd_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/data"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim"
)

// The rules here make any experiment quick. They go by the names of keys, so
// that they need no word on a particular preset.

// shorten returns the settings that give an experiment little data and little time.
func shorten(t *testing.T, d *experiment.Description) (settings []string) {
	if d.Sweep != nil {
		settings = append(settings, "sweep.seeds=1", fmt.Sprint("sweep.draws=", min(d.Sweep.Draws, 2)))
	}
	if d.Duration != nil {
		const ticks = 1500
		duration := min(float64(*d.Duration), ticks*float64(d.Dt))
		for key, value := range d.Keys() {
			var interval sim.Duration
			isInterval := strings.HasPrefix(key, "record.") && strings.HasSuffix(key, ".interval")
			if isInterval && interval.UnmarshalText([]byte(strings.Trim(value, `"`))) == nil && float64(interval) > duration {
				settings = append(settings, fmt.Sprintf("%s=%.9gms", key, ticks/5*float64(d.Dt)))
			}
		}
		for name, recorder := range d.Record {
			if recorder.Window != nil && float64(recorder.Window[0]) >= duration {
				settings = append(settings, fmt.Sprintf(`record.%q.window=["0ms", "%v"]`, name, recorder.Window[1]))
			}
		}
		return append(settings, fmt.Sprintf("duration=%.9gms", duration))
	}
	if d.Data == nil {
		return settings
	}
	if _, mnist := d.Data.Source.(*data.MNIST); mnist {
		settings = append(settings, testkit.Blobs(t, 120, 20, 10)...)
		settings = append(settings, "data.validation=20", "data.test_limit=40")
	}
	for key, value := range d.Keys() {
		most := map[string]float64{"blocks": 4, "trials": 10, "habituation": 1, "repeats": 8}[key[strings.LastIndex(key, ".")+1:]]
		if strings.HasPrefix(key, "sequence.") && most > 0 && number(value) > most {
			settings = append(settings, fmt.Sprint(key, "=", most))
		}
	}
	takesEpochs := len(d.Stage) == 0
	for name, stage := range d.Stage {
		if stage.Epochs == nil {
			takesEpochs = true
		} else if *stage.Epochs > 1 {
			settings = append(settings, fmt.Sprintf("stage.%q.epochs=1", name))
		}
	}
	if takesEpochs && d.Train.Epochs > 1 {
		settings = append(settings, "train.epochs=1")
	}
	if d.Protocol != nil {
		settings = append(settings, "protocol.seeds=2", "protocol.probes=1")
	}
	return settings
}

// number returns NaN for a value that is not a number.
func number(value string) float64 {
	n, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return math.NaN()
	}
	return n
}

// narrow returns the settings that give an experiment few neurons, small batches and few doses.
func narrow(d *experiment.Description) (settings []string) {
	const mostNeurons, mostInLayer, mostInBatch = 400, 12, 10
	neurons := 0.0
	for _, p := range d.Population {
		neurons += float64(p.Size)
	}
	share := min(1, mostNeurons/neurons)
	for key, value := range d.Keys() {
		last := key[strings.LastIndex(key, ".")+1:]
		switch {
		case key == "network.layers":
			value = regexp.MustCompile(`\d+`).ReplaceAllStringFunc(value, func(size string) string {
				return fmt.Sprint(min(number(size), mostInLayer))
			})
		case key == "train.batch":
			value = fmt.Sprint(min(number(value), mostInBatch))
		case last == "doses" && strings.Count(value, ",") > 0:
			first, _, _ := strings.Cut(value, ",")
			value = first + "]"
		case share < 1 && (last == "size" || last == "indegree" || last == "outdegree"):
			value = fmt.Sprintf("%.0f", math.Ceil(number(value)*share))
		case share < 1 && strings.Contains(key, ".connect.") && slices.Contains([]string{"synapses", "total", "number"}, last):
			value = fmt.Sprintf("%.0f", math.Ceil(number(value)*share*share))
		case share < 1 && last == "first":
			value = "1"
		default:
			continue
		}
		settings = append(settings, key+"="+value)
	}
	return settings
}

// shrunk returns a preset at a small size. If it has trials, it records both in
// training and in tests.
func shrunk(t *testing.T, preset string, settings ...string) *experiment.Description {
	t.Helper()
	d, err := experiment.Load(preset, settings...)
	testkit.Must(t, err)
	d = with(t, d, slices.Concat(shorten(t, d), narrow(d))...)
	if d.Data == nil {
		return d
	}
	x, err := experiment.New(d)
	testkit.Must(t, err)
	for _, population := range slices.Backward(networks.Names(x.Expanded().Population)) {
		for _, kind := range []string{"spikes", "activity"} {
			recorder := fmt.Sprintf("kind=%q, population=%q, first=1", kind, population)
			recording, err := d.With("record.in_training={"+recorder+", every=3}", "record.in_test={"+recorder+`, during="test"}`)
			if err == nil && isValid(recording) {
				return recording
			}
		}
	}
	t.Fatal("no population can be recorded")
	return nil
}

func with(t *testing.T, d *experiment.Description, settings ...string) *experiment.Description {
	t.Helper()
	changed, err := d.With(settings...)
	testkit.Must(t, err)
	return changed
}

func isValid(d *experiment.Description) bool {
	_, err := experiment.New(d)
	return err == nil
}
