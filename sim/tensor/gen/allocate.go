package main

import (
	"log"
	"slices"
)

// allocate gives each register of a kernel a real one, by a linear scan, where
// so many are free for words and for vectors. Limits are words, and masks vectors.
func allocate(k *kernel, words, vectors int) []int {
	born, dies := lifetimes(k)
	given, busyUntil := make([]int, len(k.classes)), map[bool][]int{true: make([]int, words), false: make([]int, vectors)}
	for r := 1; r < len(given); r++ { // in the order of their birth
		busy := busyUntil[k.classes[r] == word || k.classes[r] == limit]
		if given[r] = slices.IndexFunc(busy, func(until int) bool { return until <= born[r] }); given[r] < 0 {
			log.Fatalf("%s needs too many registers", k.name)
		}
		busy[given[r]] = dies[r] + 1
	}
	return given
}

// lifetimes returns the first and the last instruction that needs each register.
func lifetimes(k *kernel) (born, dies []int) {
	born, dies = slices.Repeat([]int{len(k.code)}, len(k.classes)), make([]int, len(k.classes))
	marks := map[string]int{}
	for n, i := range k.code {
		for _, r := range append([]register{i.to, i.limit, i.at.base, i.at.index}, i.from...) {
			born[r], dies[r] = min(born[r], n), n
		}
		if i.op == mark {
			marks[i.label] = n
		} else if top, loop := marks[i.label]; loop {
			for r := range dies { // what a loop takes from before it lasts to its end
				if born[r] < top && dies[r] > top {
					dies[r] = n
				}
			}
		}
	}
	return born, dies
}
