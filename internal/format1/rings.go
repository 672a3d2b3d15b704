package format1

import (
	"fmt"
	"strings"

	"github.com/etasim/etasim/internal/array"
	"github.com/etasim/etasim/internal/format1/memory"
)

// clockSpan is the number of updates after which a LIF neuron's clock was wound back.
const clockSpan = 1 << 12

// refractory turns the times at which neurons recover into the steps until then.
func (v *variables) refractory(population string) {
	updates := array.Values[int64](v.old[population+"latest"])[0]
	steps := v.matrix(population + "refractory until")
	values := array.Values[float32](steps.Bytes)
	for i, until := range values {
		values[i] = max(0, until-float32(updates%clockSpan+1))
	}
	v.arrays[population+"refractory steps left"] = steps
}

// spikeList holds spikes by the rows of a history.
type spikeList struct {
	rows, neurons []int32
	counts        []float32
}

// history puts a population's ring of frames in order.
func (v *variables) history(population string) {
	latest := int(array.Values[int64](v.old[population+"latest"])[0])
	ring := v.count(population, "frame", "stamp")
	hasActivity := v.has(population + "frame 0/activity")
	hasSpikes := v.has(population + "frame 0/lists")
	var stamps []int64
	var rows []int
	var activity []float32
	var spikes spikeList
	total := 0
	for number := max(1, latest-ring+1); number <= latest; number++ {
		frame := fmt.Sprintf("%sframe %d/", population, number%ring)
		n := v.integer(frame + "rows")
		stamps = append(stamps, int64(v.integer(frame+"stamp")))
		rows = append(rows, n)
		activity = append(activity, take[float32](v, frame+"activity")...)
		if hasSpikes {
			v.listSpikes(&spikes, frame, total, n)
		}
		total += n
	}
	v.drop(population + "frame ")

	history := population + "history/"
	putList(v, history+"stamp", stamps)
	putList(v, history+"rows", rows)
	if hasActivity && total > 0 {
		v.arrays[history+"activity"] = array.Of(activity, total, len(activity)/total)
	}
	if hasSpikes {
		putList(v, history+"spike row", spikes.rows)
		putList(v, history+"spike neuron", spikes.neurons)
		putList(v, history+"spike count", spikes.counts)
	}
}

// listSpikes adds those of a frame, whose rows follow so many others. Each row
// was cut into segments, and a segment's list began at its first neuron's place.
func (v *variables) listSpikes(spikes *spikeList, frame string, earlier, rows int) {
	segments := v.integer(frame + "segments")
	width := v.integer(frame + "width")
	lists := take[int32](v, frame+"lists")
	lengths := take[int32](v, frame+"lengths")
	counts := take[float32](v, frame+"counts")
	size := len(lists) / v.maxRows
	for row := range rows {
		for segment := range segments {
			for _, neuron := range lists[row*size+segment*width:][:lengths[row*segments+segment]] {
				count := float32(1)
				if len(counts) > 0 {
					count = counts[row*size+int(neuron)]
				}
				spikes.rows = append(spikes.rows, int32(earlier+row))
				spikes.neurons = append(spikes.neurons, neuron)
				spikes.counts = append(spikes.counts, count)
			}
		}
	}
}

// samples puts a rule's ring of samples in order.
func (v *variables) samples(layer string) {
	ring := v.count(layer, "sample", "at")
	oldest := v.integer(layer + "oldest")
	next := v.integer(layer + "next")
	var samples []string
	var ticks, frames []int64
	for number := oldest; number < next; number++ {
		sample := fmt.Sprintf("%ssample %d/", layer, number%ring)
		samples = append(samples, sample)
		ticks = append(ticks, int64(v.integer(sample+"at")))
		frames = append(frames, take[int64](v, sample+"frames")...)
	}
	if len(samples) > 0 {
		putList(v, layer+"samples/tick", ticks)
		v.arrays[layer+"samples/frames"] = array.Of(frames, len(ticks), len(frames)/len(ticks))
		v.stack(layer+"samples/", samples, "post")
		v.stack(layer+"samples/", samples, "notes")
	}
	v.drop(layer + "sample ")
}

// stack puts one matrix of each sample below the last.
func (v *variables) stack(into string, samples []string, name string) {
	var rows []int
	var values []float32
	total := 0
	for _, sample := range samples {
		n := v.integer(sample + name + " rows")
		rows = append(rows, n)
		values = append(values, take[float32](v, sample+name)...)
		total += n
	}
	putList(v, into+name+" rows", rows)
	v.arrays[into+name] = array.Of(values, total, len(values)/total)
}

// gradient keeps the terms and sums that wait for an optimiser's step.
func (v *variables) gradient(projection string) {
	path := projection + "gradient/"
	v.arrays[path+"frame"] = array.Of(take[int64](v, path+"frame"))
	putList(v, path+"terms", take[int64](v, path+"places"))
	var stacks []string
	for name := range v.old {
		if strings.HasPrefix(name, path) && strings.HasSuffix(name, " summed") {
			stacks = append(stacks, strings.TrimSuffix(name, "summed"))
		}
	}
	float := array.TypeOf[float32]()
	for _, stack := range stacks {
		var number, pre, post int
		_, _ = fmt.Sscanf(strings.TrimPrefix(stack, path), "stack %d for %d×%d", &number, &pre, &post)
		part := fmt.Sprintf("%spart %d/", path, number)
		if take[bool](v, stack+"summed")[0] {
			v.arrays[part+"sum"] = memory.FromPanels(v.old[stack+"sum"], float, pre, post)
		}
		rows := v.integer(stack + "rows")
		if rows > 0 {
			v.arrays[part+"pre"] = array.Of(take[float32](v, stack+"pre")[:rows*pre], rows, pre)
			v.arrays[part+"post"] = memory.FromPanels(v.old[stack+"post"], float, rows, post)
		}
	}
	v.drop(path)
}

// broadcasts puts a line's ring in order. Each place had room for the values of
// the largest batch, and then for its strengths.
func (v *variables) broadcasts(line string) {
	ring := take[float32](v, line+"in flight")
	capacity := len(ring) / (2 * v.maxRows)
	sent := int(array.Values[int64](v.old[line+"sent"])[0])
	count := min(sent, capacity)
	var values, strengths []float32
	for number := sent - count; number < sent; number++ {
		place := ring[2*v.maxRows*(number%capacity):]
		values = append(values, place[:v.rows]...)
		strengths = append(strengths, place[v.maxRows:][:v.rows]...)
	}
	v.arrays[line+"latest values"] = array.Of(values, count, v.rows)
	v.arrays[line+"latest strengths"] = array.Of(strengths, count, v.rows)
}
