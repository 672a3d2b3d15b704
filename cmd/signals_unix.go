//go:build unix

package cmd

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// stopSignals lists those that make a run checkpoint and exit.
func stopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGUSR1}
	// Under nohup a run must go on.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

// surviveBrokenPipes makes a write to a closed stdout or stderr return an error.
// By default it ends the process.
func surviveBrokenPipes() { signal.Ignore(syscall.SIGPIPE) }

func isBrokenPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }
