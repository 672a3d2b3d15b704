package tensor

import "unsafe"

// MaxWidth is the most neurons that a segment can have, so that two bytes can number them.
const MaxWidth = 1 << 16

// Prefetch asks the caches for a list of neurons, which a large network has in main memory.
func Prefetch[T uint16 | float32](values []T) {
	start := (*uint16)(unsafe.Pointer(unsafe.SliceData(values)))
	active.prefetch(unsafe.Slice(start, len(values)*int(unsafe.Sizeof(*new(T)))/2))
}

// Spikes lists the neurons that fired in each trial of a batch, in ascending
// order. Trials share rows as in a [Matrix]. A row is cut into Segments of
// Width neurons, so that threads can fill it side by side.
type Spikes struct {
	Rows, Cols      int
	Segments, Width int
	Lists           []int32 // a segment's list starts at its first neuron's place in a Matrix
	Lengths         []int32 // by row, then segment
}

// List returns one segment of trial r.
func (s *Spikes) List(r, segment int) []int32 {
	if r >= s.Rows {
		r %= s.Rows
	}
	return s.Lists[r*s.Cols+segment*s.Width:][:s.Lengths[r*s.Segments+segment]]
}

// Append adds a neuron to a row, after those that it has.
func (s *Spikes) Append(row int, neuron int32) {
	segment := int(neuron) / s.Width
	length := &s.Lengths[row*s.Segments+segment]
	s.Lists[row*s.Cols+segment*s.Width+int(*length)] = neuron
	*length++
}

// gatherKernel is Gather for adjacent panels, of which the last has last columns.
type gatherKernel func(dst, b, counts []float32, list []int32, bPanel, last int, keep, jump float32)

// Gather sets dst to keep·dst + jump·Σ counts[i]·(row i of p), over the rows
// that are listed. Its cost grows with the length of the list, which must hold
// only rows of p.
func (p *Panels) Gather(dst []float32, list []int32, counts []float32, keep, jump float32) {
	dst, counts = dst[:p.Cols], counts[:p.Rows]
	for panel, stride := 0, p.stride(); panel < p.panels(); panel += len(active.gathers) {
		panels := min(len(active.gathers), p.panels()-panel)
		last := min(Line, p.Cols-(panel+panels-1)*Line)
		active.gathers[panels-1](dst[panel*Line:], p.Data[panel*stride:], counts, list, stride, last, keep, jump)
	}
}

func gatherGo(dst, b, counts []float32, list []int32, _, last int, keep, jump float32) {
	var sums [Line]float32
	for _, row := range list {
		for j, weight := range (*[Line]float32)(b[row*Line:]) {
			sums[j] += counts[row] * weight
		}
	}
	for j := range last {
		dst[j] = keep*dst[j] + jump*sums[j]
	}
}
