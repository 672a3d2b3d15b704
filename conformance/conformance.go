// Package conformance checks that a model keeps the engine's promises: that a
// run resumes exactly, that a reset leaves nothing behind, that the number of
// workers changes no bit, and that a step allocates nothing.
//
// A model that fails has usually kept state that it did not declare, or lets
// the blocks of one update share scratch space.
package conformance

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"testing"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// steps is how many steps of an experiment are compared.
const steps = 6

// Experiment checks the first steps of an experiment without arms, which must
// have at least a dozen. Describe is called for each copy that is needed.
func Experiment(describe func() *experiment.Description) (err error) {
	c := &checker{describe: describe}
	defer func() {
		for _, pool := range c.pools {
			pool.Close()
		}
	}()
	unbroken := c.start(1)
	var states []*experiment.State
	for range steps {
		if c.failure != nil {
			return c.failure
		}
		states = append(states, unbroken.Save())
		c.advance(unbroken, 1)
	}
	want := fingerprint(unbroken)
	if c.advance(c.start(3), steps) != want {
		err = errors.New("the number of workers changes the result")
	}
	for _, at := range []int{1, steps / 2, steps - 1} {
		// A fresh copy lacks what was not saved, and a used one has too much.
		for kind, x := range map[string]*experiment.Experiment{"fresh": c.start(2), "used": unbroken} {
			if c.failure == nil && err == nil {
				c.failure = x.Restore(states[at])
				if c.advance(x, steps-at) != want {
					err = fmt.Errorf("a %s network that resumes after step %d ends elsewhere: some state is not declared, or not reset", kind, at)
				}
			}
		}
	}
	if n := testing.AllocsPerRun(4, func() { c.step(unbroken) }); n > 0 {
		err = errors.Join(err, fmt.Errorf("a step allocates %g times", n))
	}
	return errors.Join(c.failure, err)
}

// checker runs copies of an experiment. Its first error sticks.
type checker struct {
	describe func() *experiment.Description
	pools    []*tensor.Pool
	failure  error
}

func (c *checker) start(workers int) (x *experiment.Experiment) {
	if c.failure == nil {
		x, c.failure = experiment.Resume(c.describe(), nil) // a check needs no vetting
	}
	if c.failure == nil {
		c.pools = append(c.pools, tensor.NewPool(workers))
		c.failure = x.Start(c.pools[len(c.pools)-1])
	}
	return x
}

func (c *checker) step(x *experiment.Experiment) {
	if c.failure == nil {
		_, c.failure = x.Step()
	}
}

func (c *checker) advance(x *experiment.Experiment, n int) string {
	for range n {
		c.step(x)
	}
	if c.failure != nil {
		return ""
	}
	return fingerprint(x)
}

// fingerprint covers the weights, the meters and every signal of every trial.
func fingerprint(x *experiment.Experiment) string {
	n, hash := x.Network, sha256.New()
	for _, m := range n.Meters() {
		fmt.Fprint(hash, m.Reading)
	}
	for _, name := range networks.Names(n.Populations) {
		p := n.Populations[name]
		values := make([]float32, p.Size)
		for _, signal := range networks.Names(p.Signals) {
			for row := 0; row < n.Trial().Rows && (signal != "activity" || p.Latest().Activity.Data != nil); row++ {
				p.Signals[signal].Read(values, row)
				hash.Write(array.BytesOf(values))
			}
		}
	}
	return n.WeightsHash() + string(hash.Sum(nil))
}
