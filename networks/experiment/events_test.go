package experiment_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/sim"
)

// eventSettings has mnist train and test on a table of spike events.
func eventSettings(t *testing.T, table string, more ...string) []string {
	path := testkit.File(t, "events.csv", table)
	return append([]string{
		fmt.Sprintf("data={kind='spikes', path='%s', test_path='%s', overlap=true}", path, path), "network.layers=[32]", "train.batch=10",
	}, more...)
}

func TestEventsAreDeliveredAsSpikesAtTheirTimes(t *testing.T) {
	// Trial 10 sorts after trial 9, which is silent. Two spikes share a tick.
	table := "Trial;time_s;channel;label\n10;0,003;2;\n9;;;b\n10;0,0101;0;a\n10;0,011;0;\n10;0;1;\n1;0,028;1;a\n"
	settings := eventSettings(t, table, "train.epochs=0", `record.input={kind="spikes", population="image", during="test"}`,
		`neuron.cell={kind="lif", rest="0mV", threshold="15mV"}`, `population.cells={size=3, neuron="cell", readout=false}`,
		`projection.relay={from="image", to="cells", connect={kind="one-to-one"}, weight="10mV"}`,
		`record.cells={kind="spikes", population="cells", during="test"}`)
	x := testkit.Start(t, 2, "mnist", settings...)
	tables := testkit.Record(x)
	_, err := x.Run(t.Context())
	testkit.Must(t, err)
	for name, want := range map[string][]string{
		"input": {"2: 1 at 1", "2: 2 at 3", "2: 0 at 11", "2: 0 at 11", "0: 1 at 28"},
		"cells": {"2: 0 at 12"}, // only two pulses together reach the threshold
	} {
		var got []string
		for _, row := range tables[name] {
			if row["label"] == 1 {
				got = append(got, fmt.Sprintf("%v: %v at %v", row["stimulus"], row["neuron"], row["time_ms"]))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}

// Every channel fires once in every trial, so only the timing can tell the classes apart.
func TestANetworkLearnsFromTheTimingOfEvents(t *testing.T) {
	accuracy := func(timed bool) float64 {
		var table strings.Builder
		table.WriteString("trial,time_ms,channel,label\n")
		noise := sim.Seed(1).Rand()
		for trial := range 400 {
			for channel := range 12 {
				late := (trial + channel) % 2
				if !timed {
					late = noise.IntN(2)
				}
				fmt.Fprintf(&table, "%d,%.2f,%d,%d\n", trial, 12*float64(late)+6*noise.Float64(), channel, trial%2)
			}
		}
		path := testkit.File(t, "events.csv", table.String())
		x := testkit.Start(t, 1, "mnist", fmt.Sprintf("data={kind='spikes', path='%s'}", path), "network.layers=[32]", "train.batch=10")
		test, err := x.Run(t.Context())
		testkit.Must(t, err)
		return test.Accuracy()
	}
	if timed, control := accuracy(true), accuracy(false); timed < 0.95 || control > 0.68 {
		t.Errorf("the accuracy is %v with a pattern in time, and %v without", timed, control)
	}
}

func TestEventTablesThatAreRefused(t *testing.T) {
	const header = "trial,time_ms,channel,label\n1,1,0,a\n2,1,0,b\n"
	for table, words := range map[string][]string{
		"trial,time,channel,label\n1,1,0,a\n": {"time_unit"},
		"trial,t,channel,label\n1,1,0,a\n":    {"time_ms"},
		header + "2,29,0,b\n":                 {"29ms", "28ms", "data.window"},
		header + "2,-1,0,b\n":                 {"line 4", "before"},
		header + "2,1,0.5,b\n":                {"line 4", "whole number"},
		header + "2,1,,b\n":                   {"line 4", "missing"},
		header + "2,1,0,a\n":                  {"line 4", `"b"`},
		header + "3,1,0,\n":                   {"trial 3", "label"},
		"trial,time_ms,channel,label,session\n1,1,0,a,1\n1,1,0,a,2\n": {"session", "data.ignore"},
		header + "2.0,1,0,b\n": {`"2"`, `"2.0"`},
	} {
		testkit.Refused(t, "mnist", eventSettings(t, table), words...)
	}
	testkit.Refused(t, "mnist", eventSettings(t, header, "data.normalize=false"), "not scaled")
	testkit.Start(t, 1, "mnist", eventSettings(t, "trial,time_ms,channel,label,uV\n1,1,0,a,1\n1,1,0,a,2\n2,1,0,b,2\n", "data.ignore=uV")...)
	testkit.Start(t, 1, "mnist", eventSettings(t, header+"2,29,0,b\n2,-9,0,b\n", `data.window=["-2ms", "26ms"]`)...)
}
