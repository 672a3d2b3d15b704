// Package cmd is etasim's command line. A program that registers models of its
// own and calls [Main] is an etasim that knows them.
package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/runner"
)

// The exit statuses.
const (
	exitDone     = 0
	exitFailed   = 1
	exitBadInput = 2
	exitStopped  = 75
)

// Main runs the command line and exits.
func Main() {
	// The heap is mostly arrays without pointers, so collecting often is cheap. By
	// default, the copies that a checkpoint leaves behind would double it.
	debug.SetGCPercent(10)
	os.Exit(Execute(os.Args[1:], os.Stdout, os.Stderr))
}

// Execute runs a command line and returns its exit status. Results go to
// stdout, and progress and errors to stderr.
func Execute(args []string, stdout, stderr io.Writer) int {
	err := rootCommand(args, stdout, stderr).Execute()
	if err == nil {
		return exitDone
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(stderr, err)
	}
	return statusOf(err)
}

func rootCommand(args []string, stdout, stderr io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:           "etasim",
		Short:         "Simulate neural networks whose learning a neuromodulator gates",
		Version:       runner.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		runCommand(), resumeCommand(), testCommand(), predictCommand(), stepCommand(), reportCommand(), compareCommand(),
		sweepCommand(), checkCommand(), showCommand(), listCommand(), noticesCommand(), clientCommand(),
	)
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	return root
}

func statusOf(err error) int {
	ended, ok := errors.AsType[exit](err)
	if ok {
		return ended.status
	}
	return exitBadInput
}

// exit is an error with an exit status. Any other error is bad input.
type exit struct {
	error
	status int
}

func (e exit) Unwrap() error { return e.error }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return exit{err, exitFailed}
}
