package tensor

import "unsafe"

// cachedCells is the most cells whose state stays in the first-level cache.
const cachedCells = 2 << 10

// Membrane holds the constants of one step of leaky integration.
type Membrane struct {
	Leak, Bias, DriveGain                float32
	ExcGain, ExcDecay, InhGain, InhDecay float32
	Floor, Threshold, AdaptationDecay    float32
}

// The kernels see a Membrane, and the slices of Cells, as arrays.
type (
	membraneSettings = [unsafe.Sizeof(Membrane{}) / 4]float32
	cellSlices       = [6][]float32
)

// Cells holds the state of some neurons. All but Voltage may be nil.
type Cells struct {
	Voltage, Drive, Exc, Inh []float32
	Until                    []float32 // the time at which each is no longer refractory
	Adaptation               []float32 // added to the threshold
}

// Step advances the cells [lo, hi):
//
//	v ← max(Floor, v + Leak·v + Bias + DriveGain·drive + ExcGain·exc + InhGain·inh)
//
// and multiplies exc, inh and adaptation by their decays. While now < Until, v
// stays as it is. Step lists the other cells that have reached the threshold,
// numbering cell lo as first, and returns how many. The list needs room for all.
// Quiet says that hardly any fires, and affects only speed.
func (m *Membrane) Step(list []int32, c *Cells, lo, hi, first int, now float32, quiet bool) int {
	cells, settings := (*cellSlices)(unsafe.Pointer(c)), (*membraneSettings)(unsafe.Pointer(m))
	for i := range cells {
		if i == 0 || cells[i] != nil {
			_ = cells[i][lo:hi]
		}
	}
	step := func(from, to int) int {
		return active.membrane(list[from-lo:to-lo], cells, settings, from, to, now, int32(first-lo), !quiet)
	}
	if hi-lo <= cachedCells || int(now)%2 == 0 {
		return step(lo, hi)
	}
	// Every other step starts with the half that the last one left in the cache.
	half := (hi - lo) / 2 &^ (4*Line - 1)
	late := step(lo+half, hi)
	early := step(lo, lo+half)
	return early + copy(list[early:], list[half:half+late])
}

func membraneGo(list []int32, cells *cellSlices, settings *membraneSettings, lo, hi int, now float32, first int32, _ bool) (n int) {
	m := (*Membrane)(unsafe.Pointer(settings))
	v, drive, exc, inh, until, adaptation := cells[0], cells[1], cells[2], cells[3], cells[4], cells[5]
	// take returns a value of an optional slice, and decays what is left there.
	take := func(values []float32, i int, decay float32) (value float32) {
		if values != nil {
			value, values[i] = values[i], values[i]*decay
		}
		return value
	}
	for i := lo; i < hi; i++ {
		change := m.Bias + m.Leak*v[i] + m.DriveGain*take(drive, i, 1) +
			m.ExcGain*take(exc, i, m.ExcDecay) + m.InhGain*take(inh, i, m.InhDecay)
		raised := m.AdaptationDecay * take(adaptation, i, m.AdaptationDecay)
		if until != nil && now < until[i] {
			continue
		}
		v[i] = max(m.Floor, v[i]+change)
		if v[i] >= m.Threshold+raised {
			list[n] = first + int32(i)
			n++
		}
	}
	return n
}
