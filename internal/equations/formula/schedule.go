package formula

import "github.com/etasim/etasim/internal/equations/machine"

func (c *compiler) emit(op machine.Op, operands ...*machine.Operand) {
	instruction := machine.Instruction{Op: op}
	if len(operands) > 0 {
		instruction.A = *operands[0]
	}
	if len(operands) > 1 {
		instruction.B = *operands[1]
	}
	if len(operands) > 2 {
		instruction.C = operands[2].Number
	}
	c.code.Code = append(c.code.Code, instruction)
}

func (c *compiler) temporary() *machine.Operand {
	if len(c.free) == 0 {
		c.free = append(c.free, firstTemporary+c.code.Temporaries)
		c.code.Temporaries++
	}
	last := len(c.free) - 1
	at := &machine.Operand{Number: c.free[last]}
	c.free = c.free[:last]
	return at
}

func (v *value) inTemporary() bool { return v.at != nil && v.at.Number >= firstTemporary }

// release notes one use of a value, and frees its temporary after the last.
func (c *compiler) release(v *value) {
	v.uses--
	if v.uses == 0 && v.inTemporary() {
		c.free = append(c.free, v.at.Number)
	}
}

// copyOut puts a value into a temporary, where no assignment can change it.
func (c *compiler) copyOut(v *value) {
	if !v.inTemporary() {
		c.compute(v)
		v.at = c.temporary()
		c.emit(machine.Store, v.at)
	}
}

// inMemory makes a value usable as an operand.
func (c *compiler) inMemory(v *value) {
	if v.at == nil {
		c.copyOut(v)
	}
}

// form is a way to carry out an operation: by that instruction, with the
// arguments in that order, of which the first is in the accumulator.
type form struct {
	op    machine.Op
	order []int
}

// mirrors has the operation that gives the same with its two arguments swapped.
var mirrors = map[machine.Op]machine.Op{
	machine.Add: machine.Add, machine.Times: machine.Times, machine.Minus: machine.From, machine.Over: machine.Under,
	machine.Above: machine.Below, machine.AtLeast: machine.AtMost,
}

func (v *value) forms() []form {
	forms := []form{{v.op, []int{0, 1, 2, 3}[:len(v.args)]}}
	if v.op == machine.MulAdd {
		return append(forms, form{machine.MulAdd, []int{1, 0, 2}}, form{machine.AddMul, []int{2, 0, 1}})
	}
	mirror, hasMirror := mirrors[v.op]
	if hasMirror {
		forms = append(forms, form{mirror, []int{1, 0}})
	}
	return forms
}

// best returns the form that spares the most loads and stores.
func (c *compiler) best(v *value) (best form) {
	most := -1
	for _, f := range v.forms() {
		lead := v.args[f.order[0]]
		merit := 0
		switch {
		case lead.at == nil && lead.uses == 1:
			merit = 4
		case lead.at == nil:
			merit = 3
		case lead == c.accumulator:
			merit = 2
		case !lead.at.Scalar:
			merit = 1
		}
		if merit > most {
			most = merit
			best = f
		}
	}
	return best
}

// compute brings a value into the accumulator.
func (c *compiler) compute(v *value) {
	switch {
	case v == c.accumulator:
	case v.at != nil:
		c.emit(machine.Load, v.at)
	default:
		c.operate(v)
	}
	c.accumulator = v
}

func (c *compiler) operate(v *value) {
	v.fuse()
	for _, other := range c.best(v).order[1:] {
		c.inMemory(v.args[other])
	}
	f := c.best(v)
	lead := v.args[f.order[0]]
	if lead.uses > 1 {
		c.inMemory(lead)
	}
	c.compute(lead)
	var operands []*machine.Operand
	for _, other := range f.order[1:] {
		operands = append(operands, v.args[other].at)
	}
	c.emit(f.op, operands...)
	for _, arg := range v.args {
		c.release(arg)
	}
}
