package formula

import (
	"math"
	"slices"

	"github.com/etasim/etasim/internal/equations/machine"
)

// Assignment sets an input to the value of a formula.
type Assignment struct{ To, Value *Node }

// Stage is a set of assignments that happen at once: each reads the values from before all.
type Stage struct {
	Assignments []Assignment
	// List, if set, has the lanes listed in which it is positive. Later stages read
	// it as the input [Listed]. They may be skipped for other lanes, and so must not change those.
	List *Node
}

// Listed names the input that holds an earlier stage's List.
const Listed = "(listed)"

// Program is some stages, compiled.
type Program struct {
	// Vectors are what the caller binds, by number: inputs, and formulas that vary [ByLane].
	Vectors []*Node
	// Read and Written say of each of those whether the program needs its old values, and sets new ones.
	Read, Written []bool

	code      machine.Program
	constants map[uint32]int // the number of a scalar, by its bits
	moments   []*Node        // formulas that vary [ByTime]
	momentAt  []int
	streams   []int64 // of the random numbers
	streamAt  []int   // the first of the two scalars that hold a stream's key
}

// Len returns the number of instructions.
func (p *Program) Len() int { return len(p.code.Code) }

// IsRandom reports whether the program draws random numbers as it runs.
func (p *Program) IsRandom() bool { return len(p.streams) > 0 }

// Moments returns the formulas that vary [ByTime], which the program takes as float32.
func (p *Program) Moments() []*Node { return p.moments }

// FixedVectors returns how many of the vectors vary [ByLane].
func (p *Program) FixedVectors() (n int) {
	for _, v := range p.Vectors {
		if v.Varies == ByLane {
			n++
		}
	}
	return n
}

// compiler holds what the stages of a program share.
type compiler struct {
	*Program
	listed      *machine.Operand
	accumulator *value
	free        []int // temporaries
}

// Until all vectors are known, temporaries are numbered from here.
const firstTemporary = 1 << 30

// Compile turns stages into a program.
func Compile(stages ...Stage) *Program {
	c := &compiler{Program: &Program{constants: map[uint32]int{}}}
	for _, stage := range stages {
		c.stage(stage)
	}
	c.code.Vectors = len(c.Vectors)
	for i := range c.code.Code {
		for _, o := range []*machine.Operand{&c.code.Code[i].A, &c.code.Code[i].B} {
			if o.Number >= firstTemporary {
				o.Number += len(c.Vectors) - firstTemporary
			}
		}
	}
	return c.Program
}

func (c *compiler) newScalar() int {
	c.code.Scalars++
	return c.code.Scalars - 1
}

func scalar(number int) *value { return &value{at: &machine.Operand{Scalar: true, Number: number}} }

func (c *compiler) number(constant float64) *value {
	bits := math.Float32bits(float32(constant))
	if _, known := c.constants[bits]; !known {
		c.constants[bits] = c.newScalar()
	}
	return scalar(c.constants[bits])
}

func (c *compiler) moment(n *Node) *value {
	c.moments = append(c.moments, n)
	c.momentAt = append(c.momentAt, c.newScalar())
	return scalar(c.code.Scalars - 1)
}

func (c *compiler) random(n *Node) *value {
	first := c.newScalar()
	c.streams = append(c.streams, streamOf(n))
	c.streamAt = append(c.streamAt, first)
	return operate(machine.Random, scalar(first), scalar(first), scalar(c.newScalar()))
}

func (c *compiler) vector(n *Node) *value {
	if n.Name == Listed {
		return &value{at: c.listed, uses: 1} // the extra use keeps its temporary
	}
	at := c.place(n)
	c.Read[at.Number] = c.Read[at.Number] || !c.Written[at.Number]
	return &value{at: at}
}

func (c *compiler) place(n *Node) *machine.Operand {
	number := slices.Index(c.Vectors, n)
	if number < 0 {
		number = len(c.Vectors)
		c.Vectors = append(c.Vectors, n)
		c.Read = append(c.Read, false)
		c.Written = append(c.Written, false)
	}
	return &machine.Operand{Number: number}
}

// write is an assignment that is still to be made.
type write struct {
	to         *Node
	old, value *value // old is nil if the stage does not read the input
	reads      []*Node
}

func (c *compiler) stage(s Stage) {
	l := &lowering{compiler: c, values: map[*Node]*value{}}
	var writes []write
	for _, a := range s.Assignments {
		if a.Value != a.To {
			writes = append(writes, write{to: a.To, value: l.lower(a.Value), reads: Leaves(a.Value)})
			countUses(l.lower(a.Value))
		}
	}
	if s.List != nil {
		countUses(l.lower(s.List))
	}
	for i := range writes {
		writes[i].old = l.values[writes[i].to]
	}
	if s.List != nil && len(writes) > 0 {
		c.copyOut(l.lower(s.List))
	}
	c.assign(writes)
	if s.List != nil {
		c.compute(l.lower(s.List))
		c.emit(machine.List)
		c.listed = c.temporary()
		c.emit(machine.Store, c.listed)
	}
}

// assign makes first the assignments whose input no other one reads. Where all
// are read, a new value waits in a temporary.
func (c *compiler) assign(writes []write) {
	readers := map[*Node]int{}
	count := func(w write, change int) {
		for _, n := range w.reads {
			if n != w.to {
				readers[n] += change
			}
		}
	}
	for _, w := range writes {
		count(w, 1)
	}
	var waiting []write
	for len(writes) > 0 {
		next := max(0, slices.IndexFunc(writes, func(w write) bool { return readers[w.to] == 0 }))
		w := writes[next]
		writes = slices.Delete(writes, next, next+1)
		count(w, -1)
		c.compute(w.value)
		if w.old != nil && w.old.uses > 0 {
			c.copyOut(w.value)
			waiting = append(waiting, w)
			continue
		}
		c.commit(w)
	}
	for _, w := range waiting {
		c.commit(w)
	}
}

func (c *compiler) commit(w write) {
	c.compute(w.value)
	at := c.place(w.to)
	c.emit(machine.Commit, at)
	c.Written[at.Number] = true
	if w.value.at == nil {
		w.value.at = at
	}
	c.release(w.value)
}
