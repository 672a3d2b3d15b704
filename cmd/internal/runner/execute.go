package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/etasim/etasim/cmd/internal/rundir"
)

// ErrStopped ends a run that can be resumed.
var ErrStopped = errors.New("stopped early")

// Execute runs to the end, or until the context is done. The error is nil,
// [ErrStopped], or the reason for a failure. Whichever it is, there is a
// summary, and the folder agrees with it.
func (r *Run) Execute(ctx context.Context) (*rundir.Summary, error) {
	if r.done != nil {
		return r.done, asStop(r.repair(ctx))
	}
	err := r.simulate(ctx)
	if err == nil {
		r.freeMemory()
		err = catchPanic(func() error { return r.analyse(ctx) })
	}
	if err == nil {
		err = r.failedArms()
	}
	return r.end(ctx, asStop(err))
}

// simulate takes the parts as far as it can, and saves them. It returns nil
// only if all are finished.
func (r *Run) simulate(ctx context.Context) error {
	if err := r.openFolder(); err != nil {
		return err
	}
	defer r.log.close()
	defer r.closeMetrics()
	if err := r.runParts(ctx); err != nil {
		// What was recorded shows how the failure came about.
		return errors.Join(err, r.eachRecording((*rundir.Recording).Finish))
	}
	if err := r.checkpoint(); err != nil {
		return err
	}
	if !r.finished() {
		return ErrStopped
	}
	return nil
}

// end is the one way in which a run ends. The summary is written last, so that
// a run whose status is done has all its files.
func (r *Run) end(ctx context.Context, cause error) (*rundir.Summary, error) {
	// A scheduler that stops a run does not wait for a report.
	if !errors.Is(cause, ErrStopped) {
		err := asStop(catchPanic(func() error { return r.writeReport(ctx, r.finalSummary(cause)) }))
		switch {
		case !errors.Is(err, ErrStopped):
			cause = errors.Join(cause, err)
		case r.finished():
			cause = ErrStopped // only the report is left to do
		}
	}
	summary := r.finalSummary(cause)
	err := r.Folder.WriteSummary(summary)
	if summary.Status == rundir.Stopped {
		// `etasim report` may have written one while the run went on.
		err = errors.Join(err, r.Folder.RemoveReport())
	}
	if err == nil {
		return summary, cause
	}
	if summary.Status == rundir.Failed {
		err = errors.Join(cause, err)
	}
	return r.finalSummary(err), err
}

func (r *Run) finalSummary(cause error) *rundir.Summary {
	switch {
	case cause == nil:
		return r.summary(rundir.Done)
	case errors.Is(cause, ErrStopped):
		return r.summary(rundir.Stopped)
	}
	summary := r.summary(rundir.Failed)
	summary.Error = cause.Error()
	return summary
}

// catchPanic turns a panic, as of a plugin, into an error. The run then fails as
// any other does, and spares the other points of a sweep.
func catchPanic(do func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return do()
}

// asStop turns the error of a context into ErrStopped.
func asStop(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return ErrStopped
	}
	return err
}

// failedArms returns an error that names the parts that have failed, if any.
func (r *Run) failedArms() error {
	const mostNamed = 20
	var lines []string
	for _, p := range r.parts {
		if p.Failure != "" {
			lines = append(lines, p.describeFailure())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if len(lines) > mostNamed {
		lines = append(lines[:mostNamed], fmt.Sprintf("and %d more failed", len(lines)-mostNamed))
	}
	if r.findings.verdicts != nil {
		lines = append(lines, "the others have their results")
	}
	return errors.New(strings.Join(lines, "\n"))
}
