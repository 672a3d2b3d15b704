package cmd

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/etasim/etasim/networks/experiment"
)

// lineEvery is the time between lines of progress when there is no terminal.
const lineEvery = 10 * time.Second

// watcher shows progress: as a bar on a terminal, and as plain lines elsewhere.
type watcher struct {
	out      io.Writer
	terminal bool

	phase    experiment.Phase
	began    time.Time
	first    int64 // what was done when the phase began
	lastLine time.Time
	bar      *progressbar.ProgressBar // or nil
}

func newWatcher(c *cobra.Command) *watcher {
	file, ok := c.Root().ErrOrStderr().(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd()))
	caller := clientOf(c)
	if caller != nil {
		terminal = caller.Bar
	}
	return &watcher{out: c.ErrOrStderr(), terminal: terminal}
}

func (w *watcher) Progress(phase experiment.Phase, done, total int64) {
	if phase == experiment.Validating || phase == experiment.Probing {
		return // they interrupt training, whose bar stays
	}
	if phase != w.phase {
		w.begin(phase, done, total)
	}
	if w.bar != nil {
		_ = w.bar.Set64(done - w.first) // a run goes on without its display
		return
	}
	if done == w.first || time.Since(w.lastLine) < lineEvery {
		return
	}
	w.lastLine = time.Now()
	rate := float64(done-w.first) / time.Since(w.began).Seconds()
	left := time.Duration(float64(total-done)/rate) * time.Second
	fmt.Fprintf(w.out, "%s: %d of %d %s, %.0f per second, %v left\n", phase, done, total, unit(phase), rate, left)
}

func (w *watcher) begin(phase experiment.Phase, done, total int64) {
	w.clear()
	w.phase = phase
	w.first = done
	w.began = time.Now()
	w.lastLine = w.began
	w.bar = nil
	if w.terminal && total > done {
		w.bar = progressbar.NewOptions64(total-done,
			progressbar.OptionSetWriter(w.out),
			progressbar.OptionSetDescription(string(phase)),
			progressbar.OptionShowIts(),
			progressbar.OptionSetItsString(string(unit(phase))),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetWidth(24),
			progressbar.OptionClearOnFinish())
	}
}

func (w *watcher) Note(text string) {
	w.clear()
	fmt.Fprintln(w.out, text)
}

// clear takes the bar off the screen until the next progress.
func (w *watcher) clear() {
	if w.bar != nil {
		_ = w.bar.Clear()
	}
}

// unit names what a phase counts.
func unit(phase experiment.Phase) experiment.Unit {
	if phase == experiment.Simulating {
		return experiment.Ticks
	}
	return experiment.Trials
}
