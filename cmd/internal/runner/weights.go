package runner

import (
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/sim/tensor"
)

// ownsWeights reports whether weights.npz follows this part: the principal one,
// and before that its trunk.
func (p *part) ownsWeights() bool { return p == p.run.principal || p == p.run.principal.trunk }

// writeWeights writes the present weights of a running part, if it owns the file.
func (p *part) writeWeights() error {
	if !p.ownsWeights() {
		return nil
	}
	p.run.freeMemory()
	if err := p.run.Folder.Write(rundir.WeightsFile, p.x.WriteWeights); err != nil {
		return err
	}
	p.run.principal.Weights = p.x.Network.WeightsHash()
	return nil
}

// removeWeights keeps the last weights of a failed part from passing for a result.
func (p *part) removeWeights() error {
	if !p.ownsWeights() {
		return nil
	}
	p.run.principal.Weights = ""
	return p.run.Folder.Remove(rundir.WeightsFile)
}

// rewriteWeights writes the weights of a finished part again.
func (p *part) rewriteWeights(pool *tensor.Pool) error {
	if p.x != nil {
		return p.writeWeights()
	}
	if p.State == nil {
		return nil
	}
	x, err := p.plan.Open(pool, p.State)
	if err != nil {
		return err
	}
	if err := x.Restore(p.State); err != nil {
		return err
	}
	return p.run.Folder.Write(rundir.WeightsFile, x.WriteWeights)
}
