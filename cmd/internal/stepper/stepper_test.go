package stepper_test

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/etasim/etasim/cmd/internal/stepper"
	"github.com/etasim/etasim/cmd/runs"
	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/networks/experiment"
)

const (
	twoChoice = "../../../examples/two_choice/network.toml"
	recorded  = `record.spikes={kind="spikes", population=["left", "right"]}`

	cue    = `{"set": {"cue": 20}, "advance": "200ms"}`
	reward = `{"set": {"cue": 0, "dopamine": 1}, "advance": "11s"}`
	finish = `{"finish": true}`
)

// options has checkpoints fall among the requests.
func options(server *stepper.Server) runs.Options {
	return runs.Options{Workers: 2, CheckpointEvery: 5 * time.Millisecond, Watcher: server}
}

func load(t *testing.T, source string, settings ...string) *experiment.Description {
	d, err := experiment.Load(source, settings...)
	testkit.Must(t, err)
	return d
}

// serve answers requests in a new run, and returns the replies after the greeting.
func serve(t *testing.T, d *experiment.Description, requests ...string) (*runs.Result, []string) {
	t.Helper()
	var out strings.Builder
	server := stepper.New(strings.NewReader(strings.Join(requests, "\r\n\r\n")), &out, io.Discard)
	result, err := runs.Step(t.Context(), d, t.TempDir(), options(server), server.Drive)
	if !errors.Is(err, runs.ErrStopped) {
		testkit.Must(t, err)
	}
	return result, strings.Split(strings.TrimSpace(out.String()), "\n")[1:]
}

// outcome is all that two runs must agree in.
func outcome(t *testing.T, r *runs.Result) string {
	t.Helper()
	spikes, err := parquet.ReadFile[struct {
		Time       float64 `parquet:"time_ms"`
		Population string  `parquet:"population"`
		Neuron     int64   `parquet:"neuron"`
	}](filepath.Join(r.Folder, "spikes.parquet"))
	testkit.Must(t, err)
	progress, err := os.ReadFile(filepath.Join(r.Folder, "progress.csv"))
	testkit.Must(t, err)
	if len(spikes) == 0 {
		t.Fatal("no spike was recorded")
	}
	return fmt.Sprint(r.Status, r.SimulatedSeconds, r.WeightsSHA256, r.Populations, r.SynapticEvents, string(progress), spikes)
}

func request(key, path string) string {
	line, _ := json.Marshal(map[string]string{key: path})
	return string(line)
}

func TestARunInPiecesEqualsTheRunInOneGo(t *testing.T) {
	d := load(t, "distal-reward", "duration=1.5s", `record={spikes={kind="spikes", population="exc"}}`)
	whole, err := runs.Start(t.Context(), d, t.TempDir(), runs.Options{Workers: 1})
	testkit.Must(t, err)
	pieces, _ := serve(t, d, `{"advance": "1ms"}`, `{"advance": "0.7s"}`, `{"advance": "0ms"}`, `{"advance": "799ms"}`, finish)
	if outcome(t, pieces) != outcome(t, whole) {
		t.Error("the runs differ")
	}
}

func TestDetoursRefusalsAndStopsLeaveNoTrace(t *testing.T) {
	d := load(t, twoChoice, recorded)
	straight, _ := serve(t, d, cue, reward, cue, finish)
	want := outcome(t, straight)

	early, late := filepath.Join(t.TempDir(), "early"), filepath.Join(t.TempDir(), "late")
	detour, replies := serve(t, d, cue, request("save", early), reward, cue, request("save", late), request("restore", early),
		request("restore", late), cue, request("save", late), request("restore", early), reward, cue, finish)
	if outcome(t, detour) != want || !strings.Contains(replies[6], "do not lead to it") {
		t.Errorf("the run with a detour differs, or went forward: %s", replies[6])
	}

	for bad, word := range map[string]string{
		`{"set": {"dopamine": 1, "cue": [1, 2]}, "advance": "1ms"}`:    "2 values",
		`{"set": {"dopamine": 1, "que": 1}}`:                           "cue",
		`{"set": {"dopamine": 1}, "advance": "0.5ms"}`:                 "ticks",
		`{"set": {"dopamine": null}}`:                                  "finite",
		`{"advance": 5}`:                                               "advance cannot be this number",
		`{"advance": "1ms", "finish": true}`:                           "one of",
		`{"step": "1ms"}`:                                              "step",
		`{"advance": "1ms"} {"advance": "1ms"}`:                        "one request",
		request("restore", twoChoice):                                  "no saved state",
		request("save", filepath.Join(straight.Folder, "weights.npz")): "will not save over",
		request("save", filepath.Join(straight.Folder, "checkpoint")):  "will not save over",
		request("save", filepath.Join(early, "within")):                "within",
	} {
		_, replies := serve(t, d, cue, bad, `{"advance": "1s"}`)
		if !strings.HasPrefix(replies[1], `{"time_ms":200,"error":`) || !strings.Contains(replies[1], word) || strings.Contains(replies[2], "error") {
			t.Errorf("%s got %s", bad, replies[1])
		}
	}

	// The reward is given before the stop, and goes out after it.
	stopped, _ := serve(t, d, cue, `{"set": {"dopamine": 1, "cue": 0}}`, `{"set": {"dopamine": 7, "cue": -1}}`)
	_, err := runs.Resume(t.Context(), stopped.Folder, runs.Options{})
	testkit.Mentions(t, err, "step --resume")
	for _, requests := range []string{`{"advance": "11s"}`, cue + "\n" + finish} {
		server := stepper.New(strings.NewReader(requests), io.Discard, io.Discard)
		stopped, _ = runs.ResumeStepping(t.Context(), stopped.Folder, options(server), server.Drive)
	}
	if outcome(t, stopped) != want {
		t.Error("the run that was stopped twice differs")
	}
}

func TestAStateGoesIntoAnotherRunOfTheExperiment(t *testing.T) {
	d := load(t, twoChoice)
	state := filepath.Join(t.TempDir(), "state")
	first, want := serve(t, d, cue, request("save", state), reward, cue, finish)
	second, got := serve(t, d, request("restore", state), reward, cue, finish)
	if got[2] != want[3] || first.WeightsSHA256 != second.WeightsSHA256 {
		t.Errorf("got %s\nwant %s", got[2], want[3])
	}
	_, got = serve(t, load(t, twoChoice, "seed=2"), request("restore", state))
	if !strings.Contains(got[0], "seed = 2") {
		t.Error(got[0])
	}
}

func TestBinaryValuesEqualThoseInText(t *testing.T) {
	d := load(t, twoChoice)
	_, text := serve(t, d, cue)
	var reply struct{ Outputs map[string][]float32 }
	testkit.Must(t, json.Unmarshal([]byte(text[0]), &reply))
	want, _ := binary.Append([]byte(`{"time_ms":200}`+"\n"), binary.LittleEndian, append(reply.Outputs["left"], reply.Outputs["right"]...))

	in, _ := binary.Append([]byte(`{"binary": [{"name": "cue", "count": 1}], "advance": "200ms"}`+"\n"), binary.LittleEndian, float32(20))
	var out strings.Builder
	server := stepper.New(strings.NewReader(string(in)), &out, io.Discard)
	server.Binary = true
	_, err := runs.Step(t.Context(), d, t.TempDir(), options(server), server.Drive)
	if !errors.Is(err, runs.ErrStopped) || !strings.HasSuffix(out.String(), string(want)) {
		t.Errorf("got %q and %v", out.String(), err)
	}
}
