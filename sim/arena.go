package sim

import (
	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/sim/tensor"
)

// lineBytes is the size of a cache line.
const lineBytes = 4 * tensor.Line

// arena hands out the parts of one allocation, which the system can then back
// with huge pages. That spares products most misses of the address cache.
type arena struct{ free []byte }

// newArena allocates that many bytes. The pool's workers touch every page, which
// one thread would otherwise wait for in the first step.
func newArena(bytes int, pool *tensor.Pool) *arena {
	memory := array.BytesOf(tensor.Alloc(bytes / 4))
	preferHugePages(memory)
	const page = 4 << 10
	pool.Split(roundUp(bytes, page)/page, page/4, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			memory[i*page] = 0
		}
	})
	return &arena{memory}
}

// Large returns n zeros, on huge pages if the system has them. It is for memory
// that is read at random, and whose size is known only once the engine starts.
// Count it with [Component.Reserve].
func Large[T Number](n int) []T {
	values := make([]T, n)
	preferHugePages(array.BytesOf(values))
	return values
}

// take returns that many zero bytes, which start on a cache line.
func (a *arena) take(bytes int) []byte {
	part := a.free[:bytes]
	a.free = a.free[roundUp(bytes, lineBytes):]
	return part
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// allocation is memory that a component has declared.
type allocation struct {
	name    string
	scratch bool     // whether it shares its memory with all others of that name
	saved   Lifetime // that of the snapshots which copy it
	bytes   int
	assign  func(memory []byte)
}

// sizes ends the building, and returns the bytes that each name needs.
func (e *Engine) sizes() map[string]int {
	for _, seal := range e.onSeal {
		seal()
	}
	e.onSeal = nil
	sizes := map[string]int{}
	for _, a := range e.allocations {
		_, taken := sizes[a.name]
		if taken && !a.scratch {
			panic("sim: " + a.name + " is declared twice")
		}
		sizes[a.name] = max(sizes[a.name], a.bytes)
	}
	return sizes
}

func arenaBytes(sizes map[string]int) (total int) {
	for _, size := range sizes {
		total += roundUp(size, lineBytes)
	}
	return total
}

// declarationBytes is about what the engine's own record of a declaration takes.
const declarationBytes = 512

// Bytes returns the memory that the engine needs. It is known before the engine
// starts, and nothing can be added to the engine afterwards.
func (e *Engine) Bytes() int64 {
	declared := arenaBytes(e.sizes())
	return e.reserved + int64(declared) + declarationBytes*int64(len(e.allocations))
}

// SnapshotBytes estimates the memory of what [Engine.Save] returns. Like Bytes, it
// is known before the engine starts.
func (e *Engine) SnapshotBytes(from Lifetime) (total int64) {
	e.sizes()
	for _, a := range e.allocations {
		if a.saved >= from {
			total += int64(a.bytes)
		}
	}
	return total
}

func (e *Engine) allocate() {
	sizes := e.sizes()
	memory := newArena(arenaBytes(sizes), e.Pool)
	parts := map[string][]byte{}
	for _, a := range e.allocations {
		if _, taken := parts[a.name]; !taken {
			parts[a.name] = memory.take(sizes[a.name])
		}
		a.assign(parts[a.name][:a.bytes])
	}
}
