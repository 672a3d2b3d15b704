package tensor

// Every arm64 processor that Go runs on has NEON.
func accelerated() []kernels { return []kernels{setNEON} }
