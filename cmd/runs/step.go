package runs

import (
	"context"
	"errors"

	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/networks/experiment"
)

type (
	// Session is a run in a closed loop, with the methods Advance, Inputs, Outputs,
	// Time, Save, Restore and Finish. docs/stepping.md describes them.
	Session = runner.Session
	// Setting is the values of one input, for a session's Advance.
	Setting = runner.Setting
	// Driver steps a session. Unless it calls Finish, the run is stopped when it returns.
	Driver = runner.Driver
)

// Step is [Start] for a network with a duration that a driver steps. To step one
// without a run folder, see [experiment.Loop].
func Step(ctx context.Context, d *experiment.Description, folder string, o Options, driver Driver) (*Result, error) {
	if d.Sweep != nil {
		return nil, errors.New("the experiment has a [sweep], which cannot be stepped")
	}
	x, err := experiment.New(d)
	if err != nil {
		return nil, err
	}
	return o.execute(ctx, func(options runner.Options) (*runner.Run, error) {
		options.Driver = driver
		return runner.New(x, folder, options)
	})
}

// ResumeStepping is [Resume] for a run that a driver steps, stopped or finished.
func ResumeStepping(ctx context.Context, folder string, o Options, driver Driver, settings ...string) (*Result, error) {
	return o.execute(ctx, func(options runner.Options) (*runner.Run, error) {
		options.Driver = driver
		return runner.Resume(folder, settings, options)
	})
}
