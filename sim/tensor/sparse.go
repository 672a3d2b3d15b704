package tensor

import "unsafe"

// MaxWidth is the most columns that a segment of a Sparse can have.
const MaxWidth = 1 << 16

// Sparse is a matrix of synapses in compressed rows. Its columns are cut into
// Segments of Width, so that a column takes two bytes and threads can serve
// their own targets. Synapses are in order of row, then column, however the
// columns are cut.
type Sparse struct {
	Rows, Cols      int
	Segments, Width int
	Starts          []int    // where each segment of each row starts, and the end
	Columns         []uint16 // counted from the start of the segment
	Weights         []float32
	Weight          float32 // of all synapses, if Weights is nil
	Diagonal        bool    // set if the matrix is Weight times the identity
}

// Len returns the number of synapses.
func (s *Sparse) Len() int { return s.Starts[s.Rows*s.Segments] }

// Span returns the range of synapses in one segment of a row.
func (s *Sparse) Span(row, segment int) (lo, hi int) {
	return s.Starts[row*s.Segments+segment], s.Starts[row*s.Segments+segment+1]
}

// At returns the weight of a synapse.
func (s *Sparse) At(synapse int) float32 {
	if s.Weights == nil {
		return s.Weight
	}
	return s.Weights[synapse]
}

// Each calls visit for every synapse of a row.
func (s *Sparse) Each(row int, visit func(synapse, col int)) {
	for segment := range s.Segments {
		for synapse, end := s.Span(row, segment); synapse < end; synapse++ {
			visit(synapse, segment*s.Width+int(s.Columns[synapse]))
		}
	}
}

// Scatter adds one segment of a row, times amount, to positive where a weight
// is positive and to negative elsewhere. Both cover just that segment.
// It returns the number of synapses.
func (s *Sparse) Scatter(positive, negative []float32, row, segment int, amount float32) int {
	lo, hi := s.Span(row, segment)
	columns := s.Columns[lo:hi]
	if s.Weights == nil {
		if s.Weight < 0 {
			positive = negative
		}
		addAt(positive, columns, amount*s.Weight)
		return hi - lo
	}
	for i, weight := range s.Weights[lo:hi] {
		dst := positive
		if weight < 0 {
			dst = negative
		}
		dst[columns[i]] += amount * weight
	}
	return hi - lo
}

// Prefetch asks the caches for the targets in one segment of a row, which a large
// network has in main memory.
func (s *Sparse) Prefetch(row, segment int) {
	lo, hi := s.Span(row, segment)
	active.prefetch(s.Columns[lo:hi])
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
