package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
	"github.com/etasim/etasim/sim/tensor"
)

// Plan writes every point's experiment into a folder, or finds them there. A
// refusal comes before anything is written.
func Plan(d *experiment.Description, dir string) (*Sweep, error) {
	if d.Sweep == nil {
		return nil, errors.New("the experiment has no [sweep]")
	}
	s := &Sweep{Dir: cmp.Or(dir, rundir.Named(d.Name, "sweep")), description: d}
	folder := &rundir.Folder{Path: s.Dir}
	check := s.checkNew
	if folder.Has(File) {
		check = s.checkSame
	}
	if err := check(); err != nil {
		return nil, err
	}
	if err := s.listPoints(); err != nil {
		return nil, err
	}
	if err := s.checkData(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.Dir, 0o777); err != nil {
		return nil, err
	}
	if err := folder.WriteText(File, d.TOML()); err != nil {
		return nil, err
	}
	for _, p := range s.points {
		if err := s.writePoint(p.number); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// checkNew refuses a folder that is in use, a key without effect, and a sweep
// whose points all have a mistake, as they do when a key is misspelt.
func (s *Sweep) checkNew() error {
	if err := rundir.Vacant(s.Dir); err != nil {
		return err
	}
	if err := s.description.CheckSweep(); err != nil {
		return err
	}
	var first error
	for _, number := range sample(s.description) {
		_, err := build(s.description, number)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return fmt.Errorf("no point of the sweep is valid; in the first:\n%w", first)
}

// build returns the experiment at a point of a sweep.
func build(d *experiment.Description, number int) (*experiment.Experiment, error) {
	at, err := d.At(d.Point(number))
	if err != nil {
		return nil, err
	}
	return experiment.New(at)
}

// sample returns the numbers of a hundred points from all over a sweep, or of
// all if there are no more. Its steps are by a large prime, so that they fall in
// with no key of a grid.
func sample(d *experiment.Description) []int {
	const most, prime = 100, 1_000_003
	size := int(d.Sweep.Size())
	var numbers []int
	for i := range min(size, most) {
		numbers = append(numbers, i*prime%size)
	}
	return numbers
}

// checkSame refuses a folder that holds another sweep.
func (s *Sweep) checkSame() error {
	before, err := load(s.Dir)
	if err != nil {
		return err
	}
	for _, change := range s.description.Changes(before.description) {
		if change.Key != "sweep.slurm" {
			return fmt.Errorf("%s holds another sweep, with %s = %s in place of %s; choose another --out", s.Dir, change.Key, change.Before, change.After)
		}
	}
	return nil
}

// checkData refuses data that has changed since a point began. It loads the
// data once for each [data] table.
func (s *Sweep) checkData() error {
	now := map[digest]*experiment.DataReport{}
	for _, p := range s.points {
		then := s.summary(p.number).Training
		if then == nil {
			continue
		}
		data, loaded := now[p.data]
		if !loaded {
			data = s.loadData(p.number)
			now[p.data] = data
		}
		if data != nil && (data.TrainSHA256 != then.TrainSHA256 || data.TestSHA256 != then.TestSHA256) {
			return fmt.Errorf("the data has changed since point %d began; restore it, or choose another --out for a new sweep", p.number)
		}
	}
	return nil
}

// loadData returns nil for data that cannot be loaded. Points that are done do
// not need it, and any other will fail with the reason.
func (s *Sweep) loadData(number int) *experiment.DataReport {
	d, err := s.describe(number)
	if err != nil {
		return nil
	}
	x, err := experiment.New(d)
	if err != nil {
		return nil
	}
	pool := tensor.NewPool(1)
	defer pool.Close()
	if x.Start(pool) != nil {
		return nil
	}
	return x.Report().Data
}

func (s *Sweep) writePoint(number int) error {
	folder := s.folder(number)
	if folder.Has(rundir.ExperimentFile) {
		return nil
	}
	if err := os.MkdirAll(folder.Path, 0o777); err != nil {
		return err
	}
	d, mistake := s.description.At(s.description.Point(number))
	if mistake != nil {
		return folder.WriteText(errorFile, mistake.Error())
	}
	return folder.WriteText(rundir.ExperimentFile, d.TOML())
}
