//go:build !unix

package cmd

import (
	"os"
	"syscall"
)

func stopSignals() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

// Only Unix ends a process for a closed pipe. Elsewhere a run goes on unseen.
func surviveBrokenPipes() {}

func isBrokenPipe(error) bool { return false }
