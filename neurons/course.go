package neurons

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/etasim/etasim/internal/columns"
	"github.com/etasim/etasim/sim"
	"github.com/etasim/etasim/sim/units"
)

// Course holds the keys of a quantity that varies in time. It is zero before
// its first time, and keeps its last value after the last.
type Course struct {
	// The times at which it has the given values, ascending, from the start of the run or trial.
	Times []units.Time `toml:"times" range:"[0,)" is:"one-or-many"`
	// Or else a CSV file, a Parquet file or a NumPy archive, with the times as time_ms or time_s.
	Path string `toml:"path" is:"path"`
	// Whether it jumps at each time, or goes from one value to the next in a straight line. Default: step.
	Shape string `toml:"shape" choices:"step ramp" is:"optional"`
	// Start over after so long. Default: never.
	Repeat *units.Time `toml:"repeat" range:"(0,)"`
}

// course is a Course with its values. Times are in milliseconds.
type course struct {
	times, values []float64
	ramps         bool
	cycle         float64
}

// newCourse returns nil if nothing varies. The values are under a key of the
// table, or else in a column of the file.
func newCourse[T ~float64](p *sim.Population, keys *Course, key string, values []T, column string) (*course, error) {
	switch {
	case keys.Path != "" && len(keys.Times)+len(values) > 0:
		return nil, sim.Refuse("path", "replaces times and %s; give one or the other", key)
	case len(values) != len(keys.Times):
		return nil, sim.Refuse(key, "has %d values for %d times", len(values), len(keys.Times))
	case keys.Path == "" && len(values) == 0 && (keys.Shape != "" || keys.Repeat != nil):
		return nil, sim.Refuse("times", "or path is needed by shape and repeat")
	case keys.Repeat != nil && *keys.Repeat < p.Dt:
		return nil, sim.Refuse("repeat", "%v is shorter than a tick", *keys.Repeat)
	case keys.Path == "" && len(values) == 0:
		return nil, nil
	}
	c := &course{ramps: keys.Shape == "ramp", cycle: float64(*cmp.Or(keys.Repeat, new(units.Time(math.Inf(1)))))}
	for i, value := range values {
		c.times = append(c.times, float64(keys.Times[i]))
		c.values = append(c.values, float64(value))
	}
	source := "times"
	if keys.Path != "" {
		source = "path"
		if err := c.read(keys.Path, column); err != nil {
			return nil, sim.Refuse("path", "%v", err)
		}
		sim.Unchanged(p.Component, keys.Path, c.times, c.values)
	}
	for i, time := range c.times {
		if i > 0 && time < c.times[i-1] || time > c.cycle {
			return nil, sim.Refuse(source, "the times must ascend, and not pass repeat; %v does not", units.Time(time))
		}
	}
	return c, nil
}

func (c *course) read(path, column string) error {
	table, err := columns.Read(path, column, "time_ms", "time_s")
	if err != nil {
		return err
	}
	_, c.values, _ = table.OneOf(column)
	if len(c.values) == 0 {
		return fmt.Errorf("%s has no rows", path)
	}
	c.times, err = table.Milliseconds("time")
	return cmp.Or(err, table.Check(column, "a smaller number", func(x float64) bool { return math.Abs(x) < 1e15 }))
}

// during returns the mean over a tick of the trial. A nil course is zero.
func (c *course) during(tick sim.Tick, dt units.Time) float64 {
	if c == nil {
		return 0
	}
	time := math.Mod(float64(tick)*float64(dt), c.cycle)
	area := 0.0
	for left := float64(dt); left > 0; {
		next := sort.Search(len(c.times), func(i int) bool { return c.times[i] > time })
		end := c.cycle
		if next < len(c.times) {
			end = c.times[next]
		}
		piece := min(left, end-time)
		area += piece * c.at(time+piece/2, next)
		left -= piece
		time = math.Mod(end, c.cycle)
	}
	return area / float64(dt)
}

// at returns the value at a time, given which of the course's times comes next.
func (c *course) at(time float64, next int) float64 {
	switch {
	case next == 0:
		return 0
	case next == len(c.times) || !c.ramps:
		return c.values[next-1]
	}
	share := (time - c.times[next-1]) / (c.times[next] - c.times[next-1])
	return c.values[next-1] + share*(c.values[next]-c.values[next-1])
}

// span returns the least and the greatest value.
func (c *course) span() (least, most float64) {
	if c == nil {
		return 0, 0
	}
	return slices.Min(c.values), slices.Max(c.values)
}
