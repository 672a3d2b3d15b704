package sim

// A population's frames are saved as its history, with the oldest first and the
// latest last. The frames' rows are numbered through, and the arrays are:
//
//	stamp, rows                      for each frame
//	activity                         for each row and neuron
//	spike row, spike neuron, count   for each neuron that fired in a row
//
// So nothing saved depends on the length of the ring, or on how threads share it.

func (p *Population) saveHistory(a *Arrays) {
	count := int(min(p.latest, int64(len(p.frames))))
	stamps := Export[Tick](a, "stamp", count)
	rows := Export[int](a, "rows", count)
	frames := make([]*Frame, count)
	total := 0
	for i := range frames {
		frames[i] = p.Frame(p.latest - int64(count-1-i))
		stamps[i] = frames[i].Stamp
		rows[i] = frames[i].Rows
		total += rows[i]
	}
	if p.hasActivity {
		activity := Export[float32](a, "activity", total, p.Size)
		for _, f := range frames {
			activity = activity[copy(activity, f.Activity.Values()):]
		}
	}
	if p.Spiking != nil {
		saveSpikes(a, frames)
	}
}

func saveSpikes(a *Arrays, frames []*Frame) {
	var rows, neurons []int32
	var counts []float32
	first := 0
	for _, f := range frames {
		for row := range f.Rows {
			for neuron, count := range f.Fired(row) {
				rows = append(rows, int32(first+row))
				neurons = append(neurons, int32(neuron))
				counts = append(counts, count)
			}
		}
		first += f.Rows
	}
	copy(Export[int32](a, "spike row", len(rows)), rows)
	copy(Export[int32](a, "spike neuron", len(rows)), neurons)
	copy(Export[float32](a, "spike count", len(rows)), counts)
}

// savedRow is where a row of the history belongs. The frame is nil if it is
// older than any that the ring keeps.
type savedRow struct {
	frame *Frame
	row   int
}

func (p *Population) loadHistory(a *Arrays) {
	for i := range p.frames {
		p.blank(&p.frames[i])
	}
	stamps, _ := Import[Tick](a, "stamp", AnyLength)
	rows, _ := Import[int](a, "rows", len(stamps))
	var saved []savedRow
	for i, n := range rows {
		age := len(rows) - 1 - i
		if !a.Check("rows", n <= p.MaxRows && int64(age) < p.latest) {
			return
		}
		var f *Frame
		if age < len(p.frames) {
			f = p.Frame(p.latest - int64(age))
			p.shape(f, stamps[i], n)
		}
		for row := range n {
			saved = append(saved, savedRow{f, row})
		}
	}
	p.loadActivity(a, saved)
	if p.Spiking != nil {
		p.loadSpikes(a, saved)
	}
}

func (p *Population) loadActivity(a *Arrays, saved []savedRow) {
	activity, found := Import[float32](a, "activity", len(saved), p.Size)
	for i, s := range saved {
		if s.frame == nil || !p.hasActivity {
			continue
		}
		clear(s.frame.Activity.Row(s.row))
		if found {
			copy(s.frame.Activity.Row(s.row), activity[i*p.Size:])
		}
		s.frame.measure(s.row, p.Floor)
	}
}

func (p *Population) loadSpikes(a *Arrays, saved []savedRow) {
	for i := range p.frames {
		clear(p.frames[i].Spikes.Lengths)
		if p.Spiking.Repeats {
			clear(p.frames[i].Counts.Values())
		}
	}
	rows, _ := Import[int32](a, "spike row", AnyLength)
	neurons, _ := Import[int32](a, "spike neuron", len(rows))
	counts, _ := Import[float32](a, "spike count", len(neurons))
	for i, count := range counts {
		if !a.Check("spike neuron", int(rows[i]) < len(saved) && int(neurons[i]) < p.Size) {
			return
		}
		s := saved[rows[i]]
		if s.frame == nil {
			continue
		}
		s.frame.Spikes.Append(s.row, neurons[i])
		if p.Spiking.Repeats {
			s.frame.Counts.Row(s.row)[neurons[i]] = count
		}
	}
}
