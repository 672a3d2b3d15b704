package tensor

// Tiny is the magnitude below which a decaying value is set to zero. Left
// alone it would settle on a subnormal number, which x86 handles slowly.
const Tiny = 1e-20

// Fill sets every value of dst.
func Fill(dst []float32, value float32) { Step(dst, dst, value, value) }

// Widen sets dst to the values of bytes.
func Widen(dst []float32, bytes []uint8) {
	whole := len(dst) / Line * Line // no set can mask single bytes
	active.widen(dst[:whole], bytes[:whole])
	widenGo(dst[whole:], bytes[whole:len(dst)])
}

func widenGo(dst []float32, bytes []uint8) {
	for i, value := range bytes {
		dst[i] = float32(value)
	}
}

// Scale sets dst to a·x.
func Scale(dst, x []float32, a float32) { active.scale(dst, x[:len(dst)], a) }

func scaleGo(dst, x []float32, a float32) {
	for i := range dst {
		dst[i] = a * x[i]
	}
}

// Axpy adds a·x to dst.
func Axpy(dst, x []float32, a float32) { active.axpy(dst, x[:len(dst)], a) }

func axpyGo(dst, x []float32, a float32) {
	for i := range dst {
		dst[i] += a * x[i]
	}
}

// Mix sets dst to a·x + b·y + c·z.
func Mix(dst, x, y, z []float32, a, b, c float32) {
	active.mix(dst, x[:len(dst)], y[:len(dst)], z[:len(dst)], a, b, c)
}

func mixGo(dst, x, y, z []float32, a, b, c float32) {
	for i := range dst {
		dst[i] = a*x[i] + b*y[i] + c*z[i]
	}
}

// Multiply multiplies dst by x, value by value.
func Multiply(dst, x []float32) { active.multiply(dst, x[:len(dst)]) }

func multiplyGo(dst, x []float32) {
	for i := range dst {
		dst[i] *= x[i]
	}
}

// Dot returns the inner product of x and y.
func Dot(x, y []float32) float32 { return active.dot(x, y[:len(x)]) }

func dotGo(x, y []float32) float32 {
	var sum float64
	for i := range x {
		sum += float64(x[i]) * float64(y[i])
	}
	return float32(sum)
}

// Sum returns the sum of x.
func Sum(x []float32) float32 { return active.sum(x) }

func sumGo(x []float32) float32 {
	var sum float64
	for _, value := range x {
		sum += float64(value)
	}
	return float32(sum)
}

// Finite reports whether the sum of x is finite, which it is not if any value is not.
func Finite(x []float32) bool {
	sum := Sum(x)
	return sum-sum == 0
}

// Clip limits dst to [low, high]. A NaN stays one.
func Clip(dst []float32, low, high float32) { active.clip(dst, low, high) }

func clipGo(dst []float32, low, high float32) {
	for i, x := range dst {
		dst[i] = min(max(x, low), high)
	}
}

// Flush zeroes the values whose magnitude is below [Tiny].
func Flush(dst []float32) { active.flush(dst) }

func flushGo(dst []float32) {
	for i, x := range dst {
		dst[i] = flushed(x)
	}
}

func flushed(x float32) float32 {
	if -Tiny < x && x < Tiny {
		return 0
	}
	return x
}
