package experiment

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
)

// MaxPoints limits a sweep.
const MaxPoints = 100_000

// Literal is a TOML value as text, such as `[64, 64]` or `"4ms"`.
type Literal = schema.Literal

// Sweep is the [sweep] table. Its points are every combination of the grid,
// times the random draws, times the seeds. Its tables map keys of the
// experiment to values.
type Sweep struct {
	// The number of seeds, from the experiment's on. With a protocol, each stands
	// for as many as protocol.seeds.
	Seeds int `toml:"seeds" range:"[1,)"`
	// The values of each key.
	Grid map[string][]Literal `toml:"grid" is:"dotted"`
	// The number of random draws of the keys below.
	Draws int `toml:"draws" range:"[1,)"`
	// The two ends of each key's range. If both are written as whole numbers, so are the draws.
	Uniform map[string][2]Literal `toml:"uniform" is:"dotted"`
	// The same, for draws that are uniform in their logarithm.
	LogUniform map[string][2]Literal `toml:"log_uniform" is:"dotted"`
	// The values of each key, of which each draw takes one.
	Choice map[string][]Literal `toml:"choice" is:"dotted"`
	// Options for sbatch, such as ["--time=2:00:00", "--cpus-per-task=4"].
	// "--array=%8" runs at most eight tasks at once.
	Slurm []string `toml:"slurm" is:"one-or-many"`
}

// SetDefaults sets what a table may leave out.
func (s *Sweep) SetDefaults() {
	s.Seeds = 1
	s.Draws = 1
}

// Size returns the number of points, with any that repeat another.
func (s *Sweep) Size() float64 {
	size := float64(s.Seeds) * float64(s.Draws)
	for _, values := range s.Grid {
		size *= float64(len(values))
	}
	return size
}

// Keys lists the keys that vary: those of the grid, then the random ones.
func (s *Sweep) Keys() []string { return slices.Concat(networks.Names(s.Grid), s.randomKeys()) }

func (s *Sweep) randomKeys() []string {
	return slices.Concat(networks.Names(s.Uniform), networks.Names(s.LogUniform), networks.Names(s.Choice))
}

// Validate checks the ranges and the size.
func (s *Sweep) Validate() error {
	var problems sim.Problems
	keys := s.Keys()
	for i, key := range keys {
		table, _, _ := strings.Cut(strings.ToLower(key), ".")
		if slices.Contains(keys[:i], key) || table == "sweep" || table == "seed" {
			problems.Add("", "cannot vary %q twice, nor seed or sweep at all", key)
		}
	}
	for _, key := range networks.Names(s.Uniform) {
		_, err := parseRange(s.Uniform[key], false)
		problems.Include(schema.Key("uniform", key), err)
	}
	for _, key := range networks.Names(s.LogUniform) {
		_, err := parseRange(s.LogUniform[key], true)
		problems.Include(schema.Key("log_uniform", key), err)
	}
	switch {
	case hasEmptyList(s.Grid) || hasEmptyList(s.Choice):
		problems.Add("", "has a key without values")
	case s.Size() > MaxPoints:
		problems.Add("", "has %g points, and the limit is %d", s.Size(), MaxPoints)
	case s.Draws > 1 && len(s.randomKeys()) == 0:
		problems.Add("draws", "needs keys under uniform, log_uniform or choice")
	}
	return problems.Err()
}

func hasEmptyList(lists map[string][]Literal) bool {
	for _, values := range lists {
		if len(values) == 0 {
			return true
		}
	}
	return false
}

// valueRange is what a key is drawn from.
type valueRange struct {
	low, high   float64
	unit        string
	whole       bool // whether both ends are written as whole numbers
	logarithmic bool
}

// rangeEnd matches a number and its unit, if any.
var rangeEnd = regexp.MustCompile(`^([-+]?[\d.]+(?:[eE][-+]?\d+)?) *(\pL*)$`)

func parseRange(ends [2]Literal, logarithmic bool) (valueRange, error) {
	var numbers [2]float64
	var units [2]string
	whole := true
	for i, end := range ends {
		var digits string
		if match := rangeEnd.FindStringSubmatch(end.Plain()); match != nil {
			digits = match[1]
			units[i] = match[2]
		}
		number, err := strconv.ParseFloat(digits, 64)
		if err != nil || logarithmic && number <= 0 {
			return valueRange{}, fmt.Errorf("%s is not a number or a quantity, or has no logarithm", end)
		}
		numbers[i] = number
		whole = whole && !strings.ContainsAny(digits, ".eE")
	}
	if units[0] != units[1] || numbers[0] >= numbers[1] {
		return valueRange{}, fmt.Errorf("want a low and a high end in one unit, not %s and %s", ends[0], ends[1])
	}
	return valueRange{low: numbers[0], high: numbers[1], unit: units[0], whole: whole, logarithmic: logarithmic}, nil
}

// at returns the value at a share of the range.
func (r valueRange) at(share float64) Literal {
	if r.whole {
		r.high++ // so that rounding down can give the high end too
	}
	value := r.low + share*(r.high-r.low)
	if r.logarithmic {
		value = r.low * math.Pow(r.high/r.low, share)
	}
	text := strconv.FormatFloat(value, 'g', 6, 64)
	if r.whole {
		text = strconv.FormatFloat(math.Floor(value), 'f', 0, 64)
	}
	if r.unit != "" {
		text = strconv.Quote(text + r.unit)
	}
	return Literal(text)
}

// Point is one run of a sweep.
type Point struct {
	// Values are those of the sweep's Keys.
	Values []Literal
	// Replicate counts the sweep's seeds from zero.
	Replicate int
}

// Point returns a point of the description's sweep by its number. Seeds vary
// fastest, then draws, then the grid's last key.
func (d *Description) Point(number int) Point {
	s := d.Sweep
	p := Point{Replicate: number % s.Seeds}
	draw := number / s.Seeds % s.Draws
	cell := number / s.Seeds / s.Draws
	for _, key := range slices.Backward(networks.Names(s.Grid)) {
		values := s.Grid[key]
		p.Values = slices.Insert(p.Values, 0, values[cell%len(values)])
		cell /= len(values)
	}
	for _, key := range s.randomKeys() {
		random := sim.Seed(d.Seed).With("sweep").With(key).At(int64(draw))
		p.Values = append(p.Values, s.draw(key, random))
	}
	return p
}

func (s *Sweep) draw(key string, random sim.Key) Literal {
	if choices, ok := s.Choice[key]; ok {
		return choices[random.Below(len(choices))]
	}
	ends, logarithmic := s.LogUniform[key]
	if !logarithmic {
		ends = s.Uniform[key]
	}
	values, _ := parseRange(ends, logarithmic) // which Validate has checked
	return values.at(random.Uniform())
}

// At returns the experiment at a point of its sweep. The replicates of a setting
// share no seed, even where each uses several.
func (d *Description) At(p Point) (*Description, error) {
	base := *d
	base.Sweep = nil
	var settings []string
	for i, key := range d.Sweep.Keys() {
		settings = append(settings, key+"="+string(p.Values[i]))
	}
	point, err := base.with(d.origin.Dir("sweep"), settings)
	if err != nil {
		return nil, err
	}
	point.Seed += int64(p.Replicate) * int64(point.SeedCount())
	return point, nil
}

// SeedCount returns how many seeds the experiment uses, from its own on.
func (d *Description) SeedCount() int {
	if d.Protocol == nil {
		return 1
	}
	return d.Protocol.Seeds
}
