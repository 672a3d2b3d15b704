package runner

import (
	"fmt"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/etasim/etasim/cmd/internal/analysis"
	"github.com/etasim/etasim/networks/experiment"
)

// ProgramBytes is the memory of a process that runs nothing large: its code, the
// buffers of tables, and a report.
const ProgramBytes = 80e6

// PeakBytes returns an upper estimate of the memory that an experiment adds to
// ProgramBytes, at any time of running or resuming it with so many workers.
func PeakBytes(x *experiment.Experiment, workers int) int64 {
	parts := x.Parts()
	var running, kept, weightCopies int64
	trunks := map[*experiment.Part]bool{}
	for _, p := range parts {
		running = max(running, runningBytes(x, p))
		if p.Principal {
			// It may write and hash its weights while a checkpoint is on its way to the disk.
			weightCopies = p.StateBytes * 2 / 3
		}
		// A trunk's state waits for its arms, and that of the principal arm for the end.
		if p.Trunk != nil && !trunks[p.Trunk] {
			trunks[p.Trunk] = true
			kept += p.Trunk.StateBytes
		}
		if p.Trunk != nil && p.Principal {
			kept += p.StateBytes
		}
	}
	total := kept + running*int64(min(workers, len(parts)-len(trunks)))
	data := x.Report().Data
	if data != nil {
		total += data.Bytes
	}
	// The command line collects garbage when it has grown to a tenth.
	return total + max(total/10, weightCopies)
}

// runningBytes adds to a part's networks the larger of a checkpoint and the analysis.
func runningBytes(x *experiment.Experiment, p *experiment.Part) int64 {
	return p.Bytes + max(p.StateBytes, analysis.Bytes(x, p))
}

// checkMemory says early if the system may end the run for its memory. It does
// not refuse, as the estimate is an upper one.
func (r *Run) checkMemory() {
	limit, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	need := uint64(ProgramBytes + r.peakBytes)
	if err == nil && need > limit {
		r.Note(fmt.Sprintf("warning: the run may need up to %s of memory, and there is %s", humanize.Bytes(need), humanize.Bytes(limit)))
	}
}

// freeMemory returns garbage to the system before something large is allocated,
// so that the two never add up. A small run is spared the time.
func (r *Run) freeMemory() {
	const large = 200e6
	if r.peakBytes > large {
		debug.FreeOSMemory()
	}
}
