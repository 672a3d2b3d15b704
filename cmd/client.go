package cmd

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
)

// client is the Python package, on whose behalf the hidden command "client" runs
// another. The two are released together, so this exchange can change freely.
//
// The first line of standard input is this struct as JSON. Unless the command is
// "step", anything more there stops it, and so does the end. It thus cannot
// outlive the client. The last that it writes to standard error is the byte 0x1e,
// and then the outcome as JSON.
type client struct {
	Arguments []string `json:"arguments"`
	// Experiment is the TOML that the source "-" stands for.
	Experiment string `json:"experiment"`
	// Bar is set if standard error is shown, as a terminal's is.
	Bar bool `json:"bar"`

	outcome struct {
		Folder   string   `json:"folder"`
		Warnings []string `json:"warnings"`
		Error    string   `json:"error"`
	}
}

type clientKey struct{}

// clientOf returns nil for a command that a person has typed.
func clientOf(c *cobra.Command) *client {
	caller, _ := c.Context().Value(clientKey{}).(*client)
	return caller
}

func clientCommand() *cobra.Command {
	return &cobra.Command{Use: "client", Hidden: true, Args: cobra.NoArgs, RunE: serveClient}
}

func serveClient(c *cobra.Command, _ []string) error {
	in := bufio.NewReader(c.InOrStdin())
	caller := new(client)
	line, _ := in.ReadBytes('\n') // what is cut off does not parse
	if json.Unmarshal(line, caller) != nil || len(caller.Arguments) == 0 {
		return errors.New("this command is for the Python package")
	}
	ctx, stop := context.WithCancel(context.WithValue(c.Context(), clientKey{}, caller))
	defer stop()
	if caller.Arguments[0] != "step" {
		go func() {
			_, _ = in.ReadByte()
			stop()
		}()
	}

	root := rootCommand(caller.Arguments, c.OutOrStdout(), c.ErrOrStderr())
	root.AddCommand(openCommand(), recordingsCommand(), dataCommand())
	root.SetIn(in)
	status := exitDone
	if err := root.ExecuteContext(ctx); err != nil {
		caller.outcome.Error = err.Error()
		status = statusOf(err)
	}
	outcome, _ := json.Marshal(caller.outcome) // it is only text
	fmt.Fprintf(c.ErrOrStderr(), "\x1e%s\n", outcome)
	return exit{errReported, status}
}

// errReported ends a command that has printed its own outcome.
var errReported = errors.New("reported")

// loadExperiment reads a preset, a file, or the text that a client has sent.
func loadExperiment(c *cobra.Command, source string, settings []string) (*experiment.Description, error) {
	caller := clientOf(c)
	if caller != nil && source == "-" {
		return experiment.ParseGenerated("experiment", caller.Experiment, settings...)
	}
	return rundir.LoadSource(source, settings...)
}

// noteFolder tells a client, if there is one, which folder the command writes.
func noteFolder(c *cobra.Command, folder string) {
	caller := clientOf(c)
	if caller != nil {
		caller.outcome.Folder = folder
	}
}
