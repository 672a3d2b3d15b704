package experiment

import "github.com/etasim/etasim/sim"

// order is the order of rows in each epoch. It follows from the key alone.
type order struct {
	key     sim.Key
	shuffle bool
	epoch   int64
	rows    []int
}

// of returns the order of n rows in an epoch, by the inside-out form of the
// Fisher-Yates shuffle. It is valid until the next call.
func (o *order) of(epoch int64, n int) []int {
	if len(o.rows) == n && o.epoch == epoch {
		return o.rows
	}
	if len(o.rows) != n {
		o.rows = make([]int, n)
	}
	o.epoch = epoch
	key := o.key.At(epoch)
	for i := range o.rows {
		j := i
		if o.shuffle {
			j = key.At(int64(i)).Below(i + 1)
		}
		o.rows[i] = o.rows[j]
		o.rows[j] = i
	}
	return o.rows
}
