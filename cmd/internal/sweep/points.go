package sweep

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/internal/format1"
	"github.com/etasim/etasim/networks/experiment"
)

// point is one run of a sweep. It does not keep its description, of which a
// large sweep has too many.
type point struct {
	number int
	seed   int64
	// data is the same for points whose [data] tables are.
	data digest
	// warning is the sweep's own about this point, or "".
	warning string
}

type digest [sha256.Size]byte

// seedOfSetting is one seed, of the points that differ in nothing else.
type seedOfSetting struct {
	setting digest
	seed    int64
}

// listPoints finds the points that count: each setting with each seed, once.
func (s *Sweep) listPoints() error {
	listed := map[seedOfSetting]bool{}
	usedBy := map[seedOfSetting]int{}
	for number := range s.numbers() {
		d, err := s.describe(number)
		if err != nil {
			return err
		}
		if d == nil {
			seed := s.description.Seed + int64(s.description.Point(number).Replicate)
			s.points = append(s.points, point{number: number, seed: seed})
			continue
		}
		setting := digestOf(d, func(key string) bool { return key != "seed" })
		if listed[seedOfSetting{setting, d.Seed}] {
			s.Repeats++
			continue
		}
		listed[seedOfSetting{setting, d.Seed}] = true

		p := point{number: number, seed: d.Seed, data: digestOf(d, isDataKey)}
		other, used := usedBy[seedOfSetting{setting, d.Seed}]
		if used {
			p.warning = fmt.Sprintf("the point shares seeds with point %d, so intervals over both are too narrow", other)
		}
		for i := range int64(d.SeedCount()) {
			usedBy[seedOfSetting{setting, d.Seed + i}] = number
		}
		s.points = append(s.points, p)
	}
	return nil
}

func isDataKey(key string) bool { return strings.HasPrefix(key, "data.") }

// digestOf hashes some of a description's keys, with their values.
func digestOf(d *experiment.Description, take func(key string) bool) digest {
	hash := sha256.New()
	for key, value := range d.Keys() {
		if take(key) {
			fmt.Fprintln(hash, key, value)
		}
	}
	return digest(hash.Sum(nil))
}

// describe returns the description of a point, or nil if it is invalid. It
// refuses a point whose folder holds another experiment than the sweep's.
func (s *Sweep) describe(number int) (*experiment.Description, error) {
	// An invalid point gets a file that says why.
	planned, _ := s.description.At(s.description.Point(number))
	folder := s.folder(number)
	if !folder.Has(rundir.ExperimentFile) {
		return planned, nil
	}
	stored, err := experiment.Load(folder.File(rundir.ExperimentFile))
	if err != nil || planned == nil {
		return stored, err
	}
	upgrades := format1.Settings(planned.TOML())
	for _, change := range stored.Changes(planned) {
		// A point with another seed is still a replicate of its setting, and so is one that began in format 1.
		if change.Key != "seed" && !slices.Contains(upgrades, change.Key+"="+change.After) {
			return nil, fmt.Errorf("point %d has %s = %s where the sweep has %s, so it cannot be compared with the others; "+
				"move %s out of the sweep, and the point runs again", number, change.Key, change.After, change.Before, folder.Path)
		}
	}
	return stored, nil
}
