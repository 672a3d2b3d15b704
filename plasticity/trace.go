package plasticity

import (
	"slices"
	"strconv"

	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/tensor"
)

// trace is the eligibility of all synapses into one population. A value per
// synapse and trial would not fit in memory, so it keeps the factors of its
// latest samples, from which any such value follows.
type trace struct {
	ring         []*sample
	oldest, next int64 // numbers of the samples that may still be eligible
	lesioned     bool
}

// sample holds the factors of one tick.
type sample struct {
	at     sim.Tick
	frames []int64       // for each projection, the source's frame: the pre-synaptic factor
	post   tensor.Matrix // the post-synaptic factor
	notes  tensor.Matrix // a note for each trial
	// lesions has each projection's factor in each trial, if any projection is lesioned.
	lesions tensor.Matrix
}

// note is one trial's row of sample.notes.
type note [5]float32

// The places in a note.
const (
	unused = 0 // 1 until a broadcast uses the sample up
	gateAt = 1 // and the next: the gate, as a linear
	lossAt = 3 // and the next: the loss, likewise
)

func (s *sample) note(row int) *note { return (*note)(s.notes.Row(row)) }

func (n *note) linear(place int) linear { return linear{n[place], n[place+1]} }

func newTrace(c *sim.Component, capacity, size int, projections []*sim.Projection) *trace {
	t := &trace{lesioned: slices.ContainsFunc(projections, (*sim.Projection).HasFactor)}
	for i := range capacity {
		s := new(sample)
		part := c.Part("sample " + strconv.Itoa(i)).Stored(sim.OneTrial)
		sim.Slice(part, "frames", &s.frames, len(projections), sim.Unsaved)
		part.Matrix("post", &s.post, size, sim.Unsaved)
		part.Matrix("notes", &s.notes, len(note{}), sim.Unsaved)
		if t.lesioned {
			part.Matrix("lesions", &s.lesions, len(projections), sim.Unsaved)
		}
		t.ring = append(t.ring, s)
	}
	c.OnReset(t.clear)
	c.Part("samples").Store(sim.OneTrial, t.save, t.load)
	return t
}

func (t *trace) clear() {
	t.oldest = 0
	t.next = 0
}

func (t *trace) sample(number int64) *sample { return t.ring[number%int64(len(t.ring))] }

// push returns the place for a new sample, which may be that of the oldest.
func (t *trace) push() *sample {
	t.next++
	t.oldest = max(t.oldest, t.next-int64(len(t.ring)))
	return t.sample(t.next - 1)
}

// save stores the samples from the oldest on, with their matrices one below the other.
func (t *trace) save(a *sim.Arrays) {
	count := int(t.next - t.oldest)
	first := t.ring[0]
	ticks := sim.Export[sim.Tick](a, "tick", count)
	frames := sim.Export[int64](a, "frames", count, len(first.frames))
	var posts, notes, lesions []*tensor.Matrix
	for i := range count {
		s := t.sample(t.oldest + int64(i))
		ticks[i] = s.at
		copy(frames[i*len(s.frames):], s.frames)
		posts = append(posts, &s.post)
		notes = append(notes, &s.notes)
		lesions = append(lesions, &s.lesions)
	}
	if t.lesioned {
		saveStacked(a, "lesions", lesions, first.lesions.Cols)
	}
	saveStacked(a, "post", posts, first.post.Cols)
	saveStacked(a, "notes", notes, first.notes.Cols)
}

func (t *trace) load(a *sim.Arrays) {
	first := t.ring[0]
	ticks, _ := sim.Import[sim.Tick](a, "tick", sim.AnyLength)
	frames, _ := sim.Import[int64](a, "frames", len(ticks), len(first.frames))
	t.clear()
	var posts, notes, lesions []*tensor.Matrix
	for i, ofSample := range slices.Collect(slices.Chunk(frames, len(first.frames))) {
		s := t.push()
		s.at = ticks[i]
		copy(s.frames, ofSample)
		posts = append(posts, &s.post)
		notes = append(notes, &s.notes)
		lesions = append(lesions, &s.lesions)
	}
	if t.lesioned {
		loadStacked(a, "lesions", lesions, first.lesions.Cols)
	}
	loadStacked(a, "post", posts, first.post.Cols)
	loadStacked(a, "notes", notes, first.notes.Cols)
}

// saveStacked stores matrices as one array, and the number of rows of each as another.
func saveStacked(a *sim.Arrays, name string, matrices []*tensor.Matrix, cols int) {
	rows := sim.Export[int](a, name+" rows", len(matrices))
	total := 0
	for i, m := range matrices {
		rows[i] = m.Rows
		total += m.Rows
	}
	rest := sim.Export[float32](a, name, total, cols)
	for _, m := range matrices {
		rest = rest[copy(rest, m.Values()):]
	}
}

func loadStacked(a *sim.Arrays, name string, matrices []*tensor.Matrix, cols int) {
	rows, _ := sim.Import[int](a, name+" rows", len(matrices))
	rest, _ := sim.Import[float32](a, name, sim.AnyLength, cols)
	for i, n := range rows {
		m := matrices[i]
		if !a.Check(name, n*cols <= min(len(rest), len(m.Data))) {
			return
		}
		m.Rows = n
		rest = rest[copy(m.Values(), rest):]
	}
}
