package synapses

import (
	"unsafe"

	"github.com/etasim/etasim/sim/tensor"
)

// products holds the arguments of a sparse matrix's loops on the pool, and those
// loops, bound once so that a step allocates nothing.
type products struct {
	drive, activity *tensor.Matrix // of multiply

	sum  []float32 // of Accumulate
	pre  tensor.Matrix
	post *tensor.Panels
	add  bool
	then func(lo, hi int)

	multiplyLoop, accumulateLoop func(lo, hi int)
}

func (s *sparse) bindProducts() {
	s.multiplyLoop = s.multiplyRows
	s.accumulateLoop = s.accumulateSources
}

func (s *sparse) multiply(drive, activity *tensor.Matrix) {
	s.drive = drive
	s.activity = activity
	drive.Rows = activity.Rows
	s.p.Pool.Go(activity.Rows, 8*s.count(), s.multiplyLoop)
}

func (s *sparse) multiplyRows(lo, hi int) {
	for row := lo; row < hi; row++ {
		sum := s.drive.Row(row)
		if s.diagonal {
			tensor.Scale(sum, s.activity.Row(row), s.weight)
			continue
		}
		clear(sum)
		for pre, x := range s.activity.Row(row) {
			if x == 0 {
				continue
			}
			for segment := range s.segments {
				part := sum[segment*s.width:]
				s.scatter(part, part, pre, segment, x)
			}
		}
	}
}

// matrix returns nil: there is none to gather rows from.
func (*sparse) matrix() *tensor.Panels { return nil }

// Accumulate uses the whole pool, and waits for it.
func (s *sparse) Accumulate(_ tensor.Share, sum []float32, pre *tensor.Matrix, post *tensor.Panels, add bool, then func(lo, hi int)) {
	s.sum = sum
	s.pre = *pre
	s.post = post
	s.add = add
	s.then = then
	sources := s.p.Source.Size
	s.p.Pool.Split(sources, 8*(pre.Rows+1)*(s.count()/sources+1), s.accumulateLoop)
}

func (s *sparse) accumulateSources(lo, hi int) {
	if !s.add {
		clear(s.sum[s.rowStart(lo):s.rowStart(hi)])
	}
	for source := lo; source < hi; source++ {
		for row := range s.pre.Rows {
			if x := s.pre.At(row, source); x != 0 {
				s.accumulateRow(source, row, x)
			}
		}
	}
	if s.then != nil {
		s.then(s.rowStart(lo), s.rowStart(hi))
	}
}

// accumulateRow adds x times one row of post to the sums of a source's synapses.
func (s *sparse) accumulateRow(source, row int, x float32) {
	for segment := range s.segments {
		lo, hi := s.span(source, segment)
		for place := lo; place < hi; place++ {
			target := segment*s.width + int(s.columns[place])
			s.sum[place] += x * s.post.Data[s.post.Index(row, target)]
		}
	}
}

// scatter adds one segment of a row, times amount, to positive where a weight
// is positive and to negative elsewhere. Both cover just that segment.
// It returns the number of synapses.
func (s *sparse) scatter(positive, negative []float32, pre, segment int, amount float32) int {
	lo, hi := s.span(pre, segment)
	switch {
	case s.weights != nil:
		s.scatterPlaces(positive, negative, lo, hi, amount)
	case s.weight < 0:
		addAt(negative, s.columns[lo:hi], amount*s.weight)
	default:
		addAt(positive, s.columns[lo:hi], amount*s.weight)
	}
	return hi - lo
}

// scatterPlaces does the same for the places [lo, hi) of one segment of a row.
func (s *sparse) scatterPlaces(positive, negative []float32, lo, hi int, amount float32) {
	columns := s.columns[lo:hi]
	switch {
	case s.weights == nil && s.weight < 0:
		addAt(negative, columns, amount*s.weight)
	case s.weights == nil:
		addAt(positive, columns, amount*s.weight)
	case s.p.Min >= 0 || &positive[0] == &negative[0]:
		addWeighted(positive, columns, s.weights[lo:hi], amount)
	case s.p.Max <= 0:
		addWeighted(negative, columns, s.weights[lo:hi], amount)
	default:
		for i, weight := range s.weights[lo:hi] {
			dst := positive
			if weight < 0 {
				dst = negative
			}
			dst[columns[i]] += amount * weight
		}
	}
}

func addWeighted(dst []float32, columns []uint16, weights []float32, amount float32) {
	weights = weights[:len(columns)]
	for i, column := range columns {
		dst[column] += amount * weights[i]
	}
}

// prefetch asks the caches for the targets in one segment of a row.
func (s *sparse) prefetch(pre, segment int) {
	lo, hi := s.span(pre, segment)
	tensor.Prefetch(s.columns[lo:hi])
}

// addAt is where a large network spends its time. As columns ascend, checking
// the last checks them all.
func addAt(dst []float32, columns []uint16, x float32) {
	n := len(columns)
	if n < 4 {
		for _, column := range columns {
			dst[column] += x
		}
		return
	}
	last := (*[4]uint16)(columns[n-4:])
	_ = dst[last[3]]
	base := unsafe.Pointer(unsafe.SliceData(dst))
	at := func(column uint16) *float32 { return (*float32)(unsafe.Add(base, 4*int(column))) }
	for ; len(columns) > 4; columns = columns[4:] {
		*at(columns[0]) += x
		*at(columns[1]) += x
		*at(columns[2]) += x
		*at(columns[3]) += x
	}
	// A loop over the rest would be mispredicted. So those of the last four that
	// are done get a zero.
	amounts := [8]float32{4: x, x, x, x}
	rest := (*[4]float32)(amounts[len(columns):])
	*at(last[0]) += rest[0]
	*at(last[1]) += rest[1]
	*at(last[2]) += rest[2]
	*at(last[3]) += rest[3]
}
