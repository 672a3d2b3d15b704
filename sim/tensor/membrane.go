package tensor

import "unsafe"

// Membrane holds the constants of one step of leaky integration.
type Membrane struct {
	Leak, Bias, DriveGain                float32
	ExcGain, ExcDecay, InhGain, InhDecay float32
	Floor, Threshold, AdaptationDecay    float32
}

type membraneSettings = [unsafe.Sizeof(Membrane{}) / 4]float32

// Cells holds the state of some neurons. All but Voltage may be nil.
type Cells struct {
	Voltage, Drive, Exc, Inh []float32
	Until                    []float32 // the time at which each is no longer refractory
	Adaptation               []float32 // added to the threshold
	// Quiet says that hardly any cell fires. It affects only speed.
	Quiet bool
}

// Step advances the cells:
//
//	v ← max(Floor, v + Leak·v + Bias + DriveGain·drive + ExcGain·exc + InhGain·inh)
//
// and multiplies exc, inh and adaptation by their decays. While now < Until, v
// stays as it is. Step lists the other cells that have reached the threshold,
// numbered from first, and returns how many. The list needs room for all.
func (m *Membrane) Step(list []int32, c *Cells, now float32, first int) int {
	n := len(c.Voltage)
	return active.membrane(list[:n], c.Voltage, optional(c.Drive, n), optional(c.Exc, n), optional(c.Inh, n),
		optional(c.Until, n), optional(c.Adaptation, n), (*membraneSettings)(unsafe.Pointer(m)), now, int32(first), !c.Quiet)
}

func optional(values []float32, n int) []float32 {
	if values == nil {
		return nil
	}
	return values[:n]
}

func membraneGo(list []int32, v, drive, exc, inh, until, adaptation []float32, settings *membraneSettings, now float32, first int32, _ bool) (n int) {
	m := (*Membrane)(unsafe.Pointer(settings))
	// take returns a value of an optional slice, and decays what is left there.
	take := func(values []float32, i int, decay float32) (value float32) {
		if values != nil {
			value, values[i] = values[i], values[i]*decay
		}
		return value
	}
	for i := range v {
		change := m.Bias + m.Leak*v[i] + m.DriveGain*take(drive, i, 1) +
			m.ExcGain*take(exc, i, m.ExcDecay) + m.InhGain*take(inh, i, m.InhDecay)
		raised := m.AdaptationDecay * take(adaptation, i, m.AdaptationDecay)
		if until != nil && now < until[i] {
			continue
		}
		if v[i] = max(m.Floor, v[i]+change); v[i] >= m.Threshold+raised {
			list[n] = first + int32(i)
			n++
		}
	}
	return n
}
