package data

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"sync"

	"github.com/etasim/etasim/sim"
)

// Set is an opened data set. A row is a stimulus of Steps times Features values.
type Set struct {
	Features, Steps, Classes int
	ClassNames               []string // or nil
	Train, Validation, Test  Split

	description *Data
	columns     []string // or nil
	method      scalingMethod
	inherited   *Profile // or nil
	main        *Set     // the set whose scaling this one takes, or nil
	// The splits before the limits, and the training rows with the validation rows.
	wholeTrain, wholeTest, notTest Split
	undivided                      bool
	// These are the doubts and warnings that show in opening or loading.
	warnings []string
	doubts   sim.Problems

	loading sync.Once
	failure error
	scaling scaling

	profiling sync.Once
	profile   *Profile
}

// file holds the rows of one array of stimuli.
type file struct {
	array             *Array
	labels, negatives []uint16
	classOf           []int // for each label

	// Once the set is loaded.
	values      Values
	hash        string
	mean, scale []float32 // by feature
}

// Undivided reports whether every row is both a training row and a test row.
func (s *Set) Undivided() bool { return s.undivided }

// Columns names those of a table that the features come from, or returns nil.
func (s *Set) Columns() []string { return s.columns }

func (s *Set) files() []*file { return slices.Compact([]*file{s.Train.file, s.Test.file}) }

// bytesPerRow is what a row takes beside its stimulus: its labels, as they are
// read and as they are kept, its place in three splits, and its fingerprint.
const bytesPerRow = 2*(4+2) + 3*4 + 8

// Bytes returns the most memory that the set takes, loaded or loading.
func (s *Set) Bytes() (total int64) {
	for _, f := range s.files() {
		total += f.array.Bytes + bytesPerRow*int64(f.array.Rows())
	}
	if s.mayOverlap() {
		total += 8 * int64(s.Train.Len()+s.Test.Len())
	}
	return total
}

// Hashes returns the SHA-256 of the stimuli and labels of the training and the
// test file. The set must be loaded.
func (s *Set) Hashes() (train, test string) { return s.Train.file.hash, s.Test.file.hash }

// Load reads the stimuli, once.
func (s *Set) Load() error {
	s.loading.Do(func() { s.failure = s.load() })
	return s.failure
}

func (s *Set) load() error {
	if s.main != nil {
		if err := s.main.Load(); err != nil {
			return err
		}
		s.inherited.scaling = s.main.scaling
	}
	train := s.Train.file
	test := s.Test.file
	var beside sync.WaitGroup
	var trainErr, testErr error
	if test != train {
		beside.Go(func() {
			test.values, testErr = test.array.Read()
			test.computeHash()
		})
	}
	var moments moments
	train.values, trainErr = train.array.Read()
	if trainErr == nil {
		beside.Go(train.computeHash)
		moments = s.moments()
	}
	beside.Wait()
	if err := cmp.Or(trainErr, testErr); err != nil {
		return err
	}
	if err := s.scale(moments); err != nil {
		return err
	}
	s.checkOverlap()
	if s.inherited == nil || s.main != nil {
		return nil
	}
	if doubt := s.CheckScale(); doubt != nil {
		s.warnings = append(s.warnings, "tests on doubtful rows: "+doubt.Error())
	}
	return nil
}

// computeHash covers the values, and then each label as 32 bits.
func (f *file) computeHash() {
	const chunk = 1 << 14
	hash := sha256.New()
	hash.Write(f.values.Bytes)
	var buffer []byte
	for part := range slices.Chunk(f.values.Floats, chunk) {
		buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, part) // cannot fail for numbers
		hash.Write(buffer)
	}
	for _, spikes := range f.array.spikes {
		buffer = appendSpikes(buffer[:0], spikes)
		hash.Write(buffer)
	}
	for _, labels := range [][]uint16{f.labels, f.negatives} {
		for part := range slices.Chunk(labels, chunk) {
			buffer = buffer[:0]
			for _, label := range part {
				buffer = binary.LittleEndian.AppendUint32(buffer, uint32(label))
			}
			hash.Write(buffer)
		}
	}
	f.hash = hex.EncodeToString(hash.Sum(nil))
}
