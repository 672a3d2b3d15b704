package data

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/etasim/etasim/internal/npy"
	"github.com/etasim/etasim/sim"
)

// Profile is what a trained network must know of its data to be used again:
// the columns and classes, the scaling, and which rows it was trained on.
type Profile struct {
	columns    []string // or nil
	shape      []int64  // of one stimulus
	classes    int
	classNames []string // or nil
	method     scalingMethod
	scaling

	// trained has a fingerprint of each row that was trained on, but for those
	// that were among the held-out rows as well.
	trained []uint64
	// repeats is the share of the held-out rows that were so: the chance that a
	// new row equals one that was trained on. It is zero unless features are coarse.
	repeats float64
}

// Features returns their number, in one step of a stimulus.
func (p *Profile) Features() int { return len(p.mean) }

// readAfresh is the way out of every refusal that comes from a profile.
const readAfresh = "data.inherit = false reads the data as if for a new network"

// fits checks a set that is being opened against the profile.
func (p *Profile) fits(s *Set, stimuli *Array) error {
	d := s.description
	if err := p.fitsShape(s, stimuli); err != nil {
		return err
	}
	switch {
	case d.Normalize != (p.method != unscaled):
		return sim.Refuse("normalize", "is %v, and the network was trained with %v; %s", d.Normalize, !d.Normalize, readAfresh)
	case d.PerFeature != nil && s.method != p.method:
		return sim.Refuse("per_feature", "is %v, and the network was trained with %v; %s", *d.PerFeature, !*d.PerFeature, readAfresh)
	}
	s.method = p.method
	if s.columns == nil {
		s.columns = p.columns
	}
	return nil
}

// Profile returns the profile of a network that has been trained on the set,
// or else only tested on it. The set must be loaded.
func (s *Set) Profile(trained bool) *Profile {
	p := &Profile{columns: s.columns, classes: s.Classes, classNames: s.ClassNames, method: s.method, scaling: s.scaling}
	p.shape = shapeOf(s.Train.file.array)
	if s.inherited != nil {
		p.shape = s.inherited.shape
		p.trained = s.inherited.trained
		p.repeats = s.inherited.repeats
	}
	if !trained {
		return p
	}
	s.profiling.Do(func() {
		p.addTraining(s)
		s.profile = p
	})
	return s.profile
}

// addTraining adds a set's training rows to those that the profile has.
func (p *Profile) addTraining(s *Set) {
	heldOut := s.wholeTest.fingerprints(s.Validation.fingerprints(nil))
	slices.Sort(heldOut)
	repeated := make([]bool, len(heldOut))
	rows := s.Train.fingerprints(slices.Clone(p.trained))
	p.trained = slices.DeleteFunc(rows, func(row uint64) bool {
		i, found := slices.BinarySearch(heldOut, row)
		for ; i < len(heldOut) && heldOut[i] == row && !repeated[i]; i++ {
			repeated[i] = true
		}
		return found
	})
	count := 0
	for _, is := range repeated {
		if is {
			count++
		}
	}
	p.repeats = max(p.repeats, float64(count)/float64(len(heldOut)))
}

// fingerprints appends a hash of each row's values. It does not depend on the
// row's place or label, so it finds a row again in a file that has been edited.
func (s Split) fingerprints(hashes []uint64) []uint64 {
	hashes = slices.Grow(hashes, s.Len())
	values := s.file.values
	width := s.file.array.Cols()
	var bytes []byte
	for _, row := range s.rows {
		first := int(row) * width
		switch spikes := s.file.array.spikes; {
		case spikes != nil:
			bytes = appendSpikes(bytes[:0], spikes[row])
		case values.Bytes != nil:
			bytes = values.Bytes[first : first+width]
		default:
			bytes, _ = binary.Append(bytes[:0], binary.LittleEndian, values.Floats[first:first+width]) // cannot fail for numbers
		}
		hashes = append(hashes, xxhash.Sum64(bytes))
	}
	return hashes
}

// CheckUnseen returns an error if a split has rows that an inherited network
// was trained on, and more of them than coarse features explain. The set must be loaded.
func (s *Set) CheckUnseen(split Split) error {
	if s.inherited == nil || s.description.Overlap {
		return nil
	}
	seen := s.inherited.countSeen(split)
	if seen == 0 {
		return nil
	}
	return fmt.Errorf("the network was trained on %d of the %d rows that would score it; "+
		"keep the file, split_seed and shares that it was trained with, or test on new rows only; %s", seen, split.Len(), readAfresh)
}

// countSeen counts the rows of a split that were trained on. It returns zero for
// as few as coarse features explain.
func (p *Profile) countSeen(split Split) (seen int) {
	trained := slices.Sorted(slices.Values(p.trained))
	for _, row := range split.fingerprints(nil) {
		if _, found := slices.BinarySearch(trained, row); found {
			seen++
		}
	}
	if float64(seen) <= 2*p.repeats*float64(split.Len()) {
		return 0
	}
	return seen
}

// IsNew reports whether an inherited network is known to have been trained on
// none of the test rows. The set must be loaded.
func (s *Set) IsNew() bool {
	const coarse = 0.05 // beyond this share of repeats, a row cannot be told from a trained one
	p := s.inherited
	return p != nil && len(p.trained) > 0 && p.repeats < coarse && p.countSeen(s.Test) == 0
}

// ProfileFolder begins the names of a profile's arrays in a NumPy archive.
const ProfileFolder = "data/"

// profileMember is one array of a stored profile.
type profileMember struct {
	name  string
	write func(io.Writer) error
	read  func(io.Reader) error
}

func numbers[T npy.Number](name string, values *[]T) profileMember {
	write := func(w io.Writer) error { return npy.Write(w, []int{len(*values)}, *values) }
	read := func(r io.Reader) (err error) {
		*values, err = npy.Read[T](r)
		return err
	}
	return profileMember{name, write, read}
}

func texts(name string, values *[]string) profileMember {
	write := func(w io.Writer) error { return npy.WriteStrings(w, *values) }
	read := func(r io.Reader) (err error) {
		*values, err = npy.ReadStrings(r)
		return err
	}
	return profileMember{name, write, read}
}

// storedProfile is a profile in which everything is a vector.
type storedProfile struct {
	Profile
	methods      []string
	classCounts  []int64
	repeatShares []float64
}

// members lists the arrays. Their names are part of the stored format.
func (p *storedProfile) members() []profileMember {
	return []profileMember{
		texts("scaling", &p.methods),
		numbers("origin", &p.origin),
		numbers("mean", &p.mean),
		numbers("scale", &p.scale),
		texts("columns", &p.columns),
		numbers("shape", &p.shape),
		numbers("classes", &p.classCounts),
		texts("class_names", &p.classNames),
		numbers("trained_rows", &p.trained),
		numbers("repeats", &p.repeatShares),
	}
}

// Write adds the profile to a NumPy archive.
func (p *Profile) Write(archive *zip.Writer) error {
	stored := &storedProfile{*p, []string{string(p.method)}, []int64{int64(p.classes)}, []float64{p.repeats}}
	for _, member := range stored.members() {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: ProfileFolder + member.name + ".npy"})
		if err != nil {
			return err
		}
		if err := member.write(w); err != nil {
			return err
		}
	}
	return nil
}

// ReadProfile returns the profile in a NumPy archive, or nil if it has none.
func ReadProfile(archive *zip.Reader) (*Profile, error) {
	p := new(storedProfile)
	for i, member := range p.members() {
		name := ProfileFolder + member.name
		r, err := archive.Open(name + ".npy")
		if i == 0 && errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		if member.name == "shape" && errors.Is(err, fs.ErrNotExist) {
			continue // any shape with as many features then fits
		}
		if err == nil {
			err = errors.Join(member.read(r), r.Close())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	single := len(p.methods) == 1 && len(p.classCounts) == 1 && len(p.repeatShares) == 1
	if !single || p.classCounts[0] < 2 || p.classCounts[0] > MaxClasses || len(p.origin) != len(p.mean) || len(p.scale) != len(p.mean) {
		return nil, fmt.Errorf("the arrays under %s do not fit one another", ProfileFolder)
	}
	p.method = scalingMethod(p.methods[0])
	p.classes = int(p.classCounts[0])
	p.repeats = p.repeatShares[0]
	return &p.Profile, nil
}
