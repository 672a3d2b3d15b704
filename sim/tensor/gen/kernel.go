package main

import (
	"math"
	"strconv"

	"github.com/mmcloughlin/avo/gotypes"
)

// line is the number of float32 values in a cache line and in a panel's row.
const line = 16

// isa is what a kernel's description needs to know of an instruction set.
type isa struct {
	name      string
	lanes     int // float32 values in a vector
	registers int // for vectors
	panels    int // that the widest product tile covers
	gathered  int // panels that the widest gather covers
}

// parts is the number of vectors in a line.
func (s isa) parts() int { return line / s.lanes }

// kernel is a function in instructions that no processor has, on as many
// registers as it likes. Each architecture translates it.
type kernel struct {
	isa
	name, signature string
	classes         []class // of each register
	code            []instruction
}

// register numbers a kernel's registers from 1. Zero stands for none.
type register int

type class int

const (
	word   class = iota // 64 bits
	vector              // float32 or int32 lanes
	mask                // a truth for each lane
	limit               // how many lanes of a vector exist
)

// place is the address base + index·scale + offset, in bytes.
type place struct {
	base, index   register
	scale, offset int
}

func (p place) plus(bytes int) place {
	p.offset += bytes
	return p
}

func newKernel(set isa, name, signature string) *kernel {
	return &kernel{isa: set, name: name + set.name, signature: signature, classes: []class{word}}
}

func (k *kernel) emit(i instruction) { k.code = append(k.code, i) }

// fresh emits an instruction into a new register.
func (k *kernel) fresh(c class, i instruction) register {
	i.to, k.classes = register(len(k.classes)), append(k.classes, c)
	k.emit(i)
	return i.to
}

// apply computes a new vector.
func (k *kernel) apply(o op, from ...register) register {
	return k.fresh(vector, instruction{op: o, from: from})
}

// test computes a new mask.
func (k *kernel) test(o op, a, b register) register {
	return k.fresh(mask, instruction{op: o, from: []register{a, b}})
}

// set computes into a register that exists.
func (k *kernel) set(to register, o op, from ...register) {
	k.emit(instruction{op: o, to: to, from: from})
}

func (k *kernel) shifted(o op, v register, by int) register {
	return k.fresh(vector, instruction{op: o, from: []register{v}, number: by})
}

// bits returns a vector with the same 32 bits in every lane.
func (k *kernel) bits(value uint32) register {
	return k.fresh(vector, instruction{op: fill, number: int(value)})
}

func (k *kernel) constant(value float32) register { return k.bits(math.Float32bits(value)) }

// fetch returns a new vector from memory.
func (k *kernel) fetch(o op, at place) register { return k.fresh(vector, instruction{op: o, at: at}) }

// point sets a word to an address, which serves for most integer arithmetic.
func (k *kernel) point(to register, at place) { k.emit(instruction{op: address, to: to, at: at}) }

func (k *kernel) pointer(at place) register { return k.fresh(word, instruction{op: address, at: at}) }

// within returns the limit of a line's given part, if the line has count values.
func (k *kernel) within(count register, part int) register {
	return k.fresh(limit, instruction{op: first, from: []register{count}, number: part * k.lanes})
}

// label returns a name that the kernel has not used yet.
func (k *kernel) label(stem string) string { return stem + strconv.Itoa(len(k.code)) }

// jump goes to a label if the condition holds for two words, or for one and zero.
func (k *kernel) jump(condition op, label string, words ...register) {
	k.emit(instruction{op: condition, from: words, label: label})
}

// unlessZero emits body behind a test of a word.
func (k *kernel) unlessZero(w register, body func()) {
	skip := k.label("skip")
	k.jump(ifEqual, skip, w)
	body()
	k.emit(instruction{op: mark, label: skip})
}

// while emits a loop that runs as long as one word is below another.
func (k *kernel) while(low, high register, body func()) {
	again, done := k.label("again"), k.label("done")
	k.jump(ifNotBelow, done, low, high)
	k.emit(instruction{op: mark, label: again})
	body()
	k.jump(ifBelow, again, low, high)
	k.emit(instruction{op: mark, label: done})
}

// frame returns the layout of the arguments, which all architectures share.
func (k *kernel) frame() *gotypes.Signature { return must(gotypes.ParseSignature(k.signature)) }

func (k *kernel) argument(c class, part gotypes.Component) register {
	return k.fresh(c, instruction{op: argument, slot: must(part.Resolve())})
}

// These load a parameter: a whole number, 32 bits into every lane, or a part of a slice.
func (k *kernel) integer(name string) register { return k.argument(word, k.param(name)) }
func (k *kernel) scalar(name string) register  { return k.argument(vector, k.param(name)) }
func (k *kernel) base(name string) register    { return k.argument(word, k.param(name).Base()) }
func (k *kernel) length(name string) register  { return k.argument(word, k.param(name).Len()) }

func (k *kernel) param(name string) gotypes.Component { return k.frame().Params().Lookup(name) }

// bytesOf loads a parameter that counts float32 values, as bytes.
func (k *kernel) bytesOf(name string) register {
	w := k.integer(name)
	k.emit(instruction{op: scaleWord, to: w, number: 2})
	return w
}

// answer returns a word, or the sum of a vector's lanes.
func (k *kernel) answer(r register) {
	k.emit(instruction{op: result, from: []register{r}, slot: must(k.frame().Results().At(0).Resolve())})
}
