package runner

import (
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
)

// layout holds all that depends on how a run falls into parts. There are two:
// [whole] and [forked].
type layout interface {
	// prepare readies the parts of a run that has been built.
	prepare() error
	// columns lists those that tell the parts' rows apart in progress.csv.
	columns() []string
	// where names some parts at the start of a message, if they have names.
	where(parts ...*part) string
	// showTest tells the watcher of a step of a part's test.
	showTest(p *part)
	// keep stores what an evaluation has found.
	keep(p *part, e *experiment.Evaluation) error
	// fail handles an error of a part's simulation. It returns one that ends the run.
	fail(p *part, cause error) error
	// release lets go of what nothing needs any more, once a part is finished.
	release(p *part)
	// describe adds what only this layout has to a summary.
	describe(s *rundir.Summary)
}

func layoutOf(r *Run) layout {
	if len(r.parts) == 1 {
		return whole{r}
	}
	return forked{r}
}
