package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/gotypes"
)

// instruction is a step of a kernel. Below, a, b and c are the registers of from.
type instruction struct {
	op
	to     register
	from   []register
	limit  register // if set, only those lanes are read or written
	at     place
	number int
	label  string
	slot   *gotypes.Basic // an argument or the result
}

type op int

const (
	// Lane by lane, on float32.
	add       op = iota // a + b
	subtract            // a - b
	times               // a·b
	over                // a/b
	root                // √a
	least               // min(a, b), or a if that is NaN
	most                // max(a, b), likewise
	addTimes            // to + a·b
	subTimes            // to - a·b
	timesPlus           // to·a + b
	addWhere            // to + b where the mask a holds
	greater             // the mask a > b, which never holds for a NaN
	atLeast             // the mask a ≥ b, likewise
	round               // a, as the nearest int32

	// Lane by lane, on int32 or plain bits.
	addInt
	timesInt
	greaterInt
	float // a, as a float32
	and
	xor
	both   // the mask a and b
	either // the mask a or b
	left   // a << number
	right  // a >> number, with zeros
	choose // b where the mask a holds, and c elsewhere
	move   // a
	zero
	fill       // number, in every lane
	spreadWord // the word a, in every lane
	count      // 0, 1, 2, ...

	// Memory.
	load        // a vector, with zeros beyond the limit
	store       // a
	broadcast   // 32 bits into every lane
	loadBytes   // a byte into every lane
	loadIndex   // 32 bits into a word
	loadWord    // 64 bits
	prefetch    // into the first-level cache
	prefetchFar // into the second
	gatherBits  // the mask a, within the limit, as the low bits of a word
	// list stores those of the consecutive numbers b for which the mask a holds,
	// and adds how many to the place's index. The word c has its gathered bits.
	list
	argument
	result

	// Words and control.
	address
	clearWord
	subWord   // to - a
	andWord   // to & a
	scaleWord // to << number
	first     // the limit of the vector from value number on, in a line of a values
	mark      // a label
	ifEqual
	ifBelow
	ifNotBelow
	ifReaches // a ≥ number
	always
)

// A table is a constant of the assembly, in words of 8 bytes.
type table struct {
	name  string
	words int
	word  func(i int) uint64
}

// laneNumbers has 0 to 15, as 32-bit integers.
var laneNumbers = table{"laneNumbers", line / 2, func(i int) uint64 { return uint64(2*i) | uint64(2*i+1)<<32 }}

// setLanes has, for each mask of so many lanes, the numbers of its set lanes as bytes.
func setLanes(lanes int) table {
	return table{"setLanes", 1 << lanes, func(i int) (list uint64) {
		for shift, rest := 0, uint(i); rest != 0; shift, rest = shift+8, rest&(rest-1) {
			list |= uint64(bits.TrailingZeros(rest)) << shift
		}
		return list
	}}
}
