// Package tensor holds etasim's arithmetic: float32 matrices, spike lists, and
// the kernels that work on them.
//
// Every kernel exists in plain Go, and for AVX2, AVX-512 and NEON. The
// fastest set that the processor supports is chosen at start; see [Kernel].
// A [Pool] spreads work over threads. It gives each output value to exactly
// one task, which computes it in a fixed order, so results do not depend on
// the number of workers.
package tensor

//go:generate go run -C gen .
