package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/store"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/units"
)

// Driver steps a run. Unless it finishes the session, the run is stopped when it
// returns, and can be resumed. If it returns an error, the run has failed.
type Driver func(ctx context.Context, s *Session) error

// Session is a run in a closed loop. One goroutine at a time may use it.
//
// A method that refuses its input changes nothing, and the session goes on.
// After any other error, Err returns that too, and the driver should return.
type Session struct {
	// Folder is the path of the run folder.
	Folder string

	part *part
	loop *experiment.Loop
	// past has the tokens of the saved states that the recordings have passed through.
	past    []string
	failure error
}

// Setting is the values of an input, as [experiment.Inlet.Set] takes them.
type Setting struct {
	Input  string
	Values []float32
}

// takeLoop settles whether an experiment is stepped, and refuses one that cannot run so.
func takeLoop(x *experiment.Experiment, driver Driver) error {
	if driver != nil {
		_, err := x.Loop()
		return err
	}
	if x.NeedsLoop() {
		return errors.New("the experiment has inputs that another program must set; " +
			"`etasim step` runs it, and `etasim step --resume` continues it")
	}
	return nil
}

// drive hands an open part over to the run's driver.
func (p *part) drive(ctx context.Context) error {
	loop, err := p.x.Loop()
	if err != nil {
		return err
	}
	s := &Session{Folder: p.run.Folder.Path, part: p, loop: loop}
	err = p.run.Driver(ctx, s)
	switch {
	case s.failure != nil:
		return s.failure
	case errors.Is(asStop(err), ErrStopped):
		return nil
	}
	return err
}

// Inputs lists what Advance can set.
func (s *Session) Inputs() []*experiment.Inlet { return s.loop.Inputs }

// Outputs lists what can be read after Advance.
func (s *Session) Outputs() []*experiment.Outlet { return s.loop.Outputs }

// Time returns how far the network has run.
func (s *Session) Time() units.Time { return s.loop.Time() }

// Dt returns the length of a tick.
func (s *Session) Dt() units.Time { return s.part.x.Description.Dt }

// Err returns the error that has ended the run, if any.
func (s *Session) Err() error { return s.failure }

// change is [part.change] for a session, which notes the failure.
func (s *Session) change(do func() error) error {
	if s.failure == nil {
		s.failure = s.part.change(do)
	}
	return s.failure
}

// usable returns an error once the session is over.
func (s *Session) usable() error {
	if s.failure == nil && s.part.Finished {
		return errors.New("the run is finished")
	}
	return s.failure
}

// Advance sets inputs, and then runs for a whole number of ticks. If the context
// ends first, it returns that error, and Time says how far it has come.
func (s *Session) Advance(ctx context.Context, time units.Time, settings ...Setting) error {
	if err := s.usable(); err != nil {
		return err
	}
	if err := s.begin(time, settings); err != nil {
		return err
	}
	step := func() error { return s.part.step(ctx) }
	for !s.loop.Arrived() {
		if err := cmp.Or(s.change(step), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// begin sets all of the inputs, or none.
func (s *Session) begin(time units.Time, settings []Setting) error {
	for _, setting := range settings {
		in, err := s.loop.Input(setting.Input)
		if err != nil {
			return err
		}
		if err := in.Check(setting.Values); err != nil {
			return err
		}
	}
	if err := s.loop.Begin(time); err != nil {
		return err
	}
	return s.change(func() error {
		s.part.hasState = true
		for _, setting := range settings {
			in, _ := s.loop.Input(setting.Input) // it was found above
			if err := in.Set(setting.Values...); err != nil {
				return err
			}
		}
		return nil
	})
}

// Finish ends the run where it is. Its tables and report are written once the driver returns.
func (s *Session) Finish() error {
	if err := s.usable(); err != nil {
		return err
	}
	p := s.part
	return s.change(func() error {
		s.loop.Finish()
		if p.Done > p.Logged {
			if err := p.run.log.write(p, math.NaN()); err != nil {
				return err
			}
		}
		return p.finish(context.Background()) // it has no arms to analyse
	})
}

// savedState is what Save stores.
type savedState struct {
	// Token tells this state from all others.
	Token string     `json:"token"`
	Run   checkpoint `json:"run"`
}

// Save writes the whole state to a file, in the format of a checkpoint. It
// replaces no file but an earlier saved state.
func (s *Session) Save(path string) error {
	if err := s.usable(); err != nil {
		return err
	}
	if _, err := readState(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("will not save over %s: %w", path, err)
	}
	r := s.part.run
	r.pause.Lock()
	s.part.hasState = true
	saved := savedState{Token: rand.Text(), Run: *r.snapshot()}
	r.pause.Unlock()
	folder := rundir.Folder{Path: filepath.Dir(path)}
	if err := folder.Write(filepath.Base(path), func(w io.Writer) error { return store.Write(w, &saved) }); err != nil {
		return err
	}
	s.past = append(s.past, saved.Token)
	return nil
}

// Restore goes to a state that Save has written for the same experiment. The
// recordings, the log and the summary forget what came after it. A run that
// records can therefore only go back, to a state of this session.
func (s *Session) Restore(path string) error {
	if err := s.usable(); err != nil {
		return err
	}
	saved, err := readState(path)
	if err == nil {
		err = s.checkFit(&saved.Run)
	}
	if err != nil {
		return fmt.Errorf("cannot restore %s: %w", path, err)
	}
	place := slices.Index(s.past, saved.Token)
	p := s.part
	records := len(p.x.Recordings) > 0
	if records && place < 0 {
		return fmt.Errorf("cannot restore %s: the recordings do not lead to it. With [record] tables, a run can only "+
			"go back to a state that it has saved since it was opened, and has not gone back behind", path)
	}
	s.past = s.past[:place+1]

	// No checkpoint of the state before may be written from here on.
	p.run.checkpointing.Lock()
	defer p.run.checkpointing.Unlock()
	if err := s.change(func() error { return p.goTo(&saved.Run) }); err != nil || !records {
		return err
	}
	// The folder's checkpoint must not rely on rows that are about to go.
	return s.change(func() error {
		if err := p.run.writeCheckpoint(p.run.snapshot()); err != nil {
			return err
		}
		return p.open(p.run.pools[0])
	})
}

// readState reads a file that Save has written.
func readState(path string) (*savedState, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	saved := new(savedState)
	err = store.Read(file, info.Size(), saved)
	if newer, ok := errors.AsType[store.NewerError](err); ok {
		return nil, rundir.NewerFormatError{Path: path, Format: newer.Format}
	}
	if err != nil || saved.Token == "" {
		return nil, errors.New("it is no saved state, or a damaged one")
	}
	return saved, nil
}

// checkFit returns an error unless the run can go on from a checkpoint.
func (s *Session) checkFit(saved *checkpoint) error {
	whole := saved.Tasks[s.part.plan.ID]
	r := s.part.run
	switch {
	case whole.State == nil || whole.State.Network == nil:
		return errors.New("it holds no state")
	case whole.Done > s.part.plan.Total:
		return errors.New("it is past the run's duration")
	case saved.Experiment == r.saved.Experiment:
		return nil
	}
	before, err := experiment.Parse("the saved state", saved.Experiment)
	if err != nil {
		return err
	}
	return r.experiment.Description.Continues(before)
}

// goTo sets the whole, and the log, to what a checkpoint has. It closes the recordings.
func (p *part) goTo(saved *checkpoint) error {
	r := p.run
	if err := r.eachRecording((*rundir.Recording).Sync); err != nil {
		return err
	}
	if len(p.recordings) > 0 {
		p.recordings = nil
		p.closeMetrics()
	}
	state := newPart(r, p.plan, saved.Tasks[p.plan.ID]).taskState
	if err := p.x.Restore(state.State); err != nil {
		return err
	}
	r.meter.Lock()
	r.meter.done += state.Done - p.Done
	r.meter.Unlock()
	p.taskState = state
	p.State = nil
	p.hasState = true

	r.log.content = nil
	return errors.Join(r.log.file.Truncate(0), r.log.append(saved.Progress))
}
