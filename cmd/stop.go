package cmd

import (
	"context"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"
)

// forceAfter is how long after a stop Ctrl-C ends the process at once. Signals
// that come sooner are copies, such as a wrapper script passes on.
const forceAfter = time.Second

// untilStopped returns a context that ends at the time limit, at a signal, or
// once nobody reads the command's messages. Call release when the work is over.
func (f *runFlags) untilStopped(c *cobra.Command) (ctx context.Context, release func()) {
	ctx, stop := withLimit(c.Context(), f.maxTime)
	c.SetErr(pipeWatch{c.ErrOrStderr(), stop})
	surviveBrokenPipes()

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals()...)
	released := make(chan struct{})
	go func() {
		select {
		case <-signals:
			stop()
			// The signals stay caught, so that a second one spoils neither the
			// checkpoint nor the exit status.
			time.AfterFunc(forceAfter, func() { signal.Reset(os.Interrupt) })
		case <-released:
			signal.Stop(signals)
		}
	}()
	return ctx, func() {
		close(released)
		stop()
	}
}

// withLimit takes zero for no limit.
func withLimit(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(parent)
	}
	return context.WithTimeout(parent, limit)
}

// pipeWatch calls stop when a write fails for a closed pipe.
type pipeWatch struct {
	io.Writer
	stop func()
}

func (p pipeWatch) Write(text []byte) (int, error) {
	n, err := p.Writer.Write(text)
	if isBrokenPipe(err) {
		p.stop()
	}
	return n, err
}
