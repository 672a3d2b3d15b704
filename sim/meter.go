package sim

import "sync/atomic"

// Meter totals a quantity over a run, so that whoever watches can take its
// mean or its rate over any stretch.
type Meter struct {
	Name    string // the quantity, such as "loss"
	Subject string // the population, projection or channel that it concerns
	At      string // for a channel, the population that it reaches
	core    *core
	// Threads count on separate cache lines, which RunTo adds up as it returns.
	tallies [8]struct {
		_ [120]byte
		atomic.Int64
	}
	_ [128]byte
	Reading
}

// Reading is the total of a number of observations.
type Reading struct {
	Sum   float64 `json:"sum"`
	Count int64   `json:"count"`
}

// Meter declares a meter.
func (c *Component) Meter(name, subject string) *Meter {
	m := &Meter{Name: name, Subject: subject, core: c.core}
	Value(c.Internal(), name+" sum", &m.Sum, WholeRun)
	Value(c.Internal(), name+" count", &m.Count, WholeRun)
	c.meters = append(c.meters, m)
	return m
}

// Tally adds to the sum from a loop on the pool, which is at the given one of
// so many items.
func (m *Meter) Tally(item, items, amount int) {
	if m.core.Pool.Alone() {
		m.Sum += float64(amount)
		return
	}
	m.tallies[item*len(m.tallies)/items].Add(int64(amount))
}

// Read returns the reading, up to the slot before the current one.
func (m *Meter) Read() Reading {
	m.settle()
	return m.Reading
}

func (m *Meter) settle() {
	for i := range m.tallies {
		if m.tallies[i].Load() != 0 {
			m.Sum += float64(m.tallies[i].Swap(0))
		}
	}
}

// Add notes count observations that total sum.
func (r *Reading) Add(sum float64, count int) {
	r.Sum += sum
	r.Count += int64(count)
}

// Since returns the observations made after an earlier reading.
func (r *Reading) Since(earlier Reading) Reading {
	return Reading{r.Sum - earlier.Sum, r.Count - earlier.Count}
}

// Mean returns the mean observation, or NaN if there is none.
func (r *Reading) Mean() float64 { return r.Sum / float64(r.Count) }
