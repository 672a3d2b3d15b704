package data

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etasim/etasim/internal/npy"
	"github.com/etasim/etasim/sim"
)

func init() {
	sim.Register("npz", func() Source { return new(NPZ) })
	sim.Register("npy", func() Source { return new(NPY) })
}

// NPZ is a NumPy archive with Keras' names: x_train and y_train, and optionally
// x_test and y_test, and y_negative, a wrong label for each training row.
// Stimuli may have any shape, real type and order.
type NPZ struct {
	// The archive.
	Path string `toml:"path" is:"required path"`
}

// Open implements [Source].
func (n *NPZ) Open() (Arrays, error) {
	found, err := OpenNPZ(n.Path, isArrayName)
	if err != nil {
		return Arrays{}, refusePath(err)
	}
	return assemble(n.Path, found)
}

// NPY is a folder with the arrays of an [NPZ] as files: x_train.npy and so on.
type NPY struct {
	// The folder.
	Path string `toml:"path" is:"required path"`
}

// Open implements [Source].
func (n *NPY) Open() (Arrays, error) {
	entries, err := os.ReadDir(n.Path)
	if err != nil {
		return Arrays{}, refusePath(err)
	}
	found := map[string]*Array{}
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".npy")
		found[name] = nil
		if !isArrayName(name) {
			continue
		}
		found[name], err = openNPY(filepath.Join(n.Path, entry.Name()))
		if err != nil {
			return Arrays{}, refusePath(err)
		}
	}
	return assemble(n.Path, found)
}

func openNPY(path string) (*Array, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return os.Open(path) }
	return arrayFile{path, info.Size(), open, npy.ReadHeader}.array()
}

func refusePath(err error) error { return sim.Refuse("path", "%v", err) }

var arrayNames = []string{"x_train", "y_train", "x_test", "y_test", "y_negative"}

func isArrayName(name string) bool { return slices.Contains(arrayNames, strings.ToLower(name)) }

// assemble takes the arrays by their names in any letter case, as X_train is
// usual too. Other files are nil, and only serve its messages.
func assemble(path string, found map[string]*Array) (Arrays, error) {
	names := slices.Sorted(maps.Keys(found))
	named := map[string]*Array{}
	for _, name := range names {
		if named[strings.ToLower(name)] != nil {
			return Arrays{}, sim.Refuse("path", "%s has %q twice, in different letter case", path, name)
		}
		named[strings.ToLower(name)] = found[name]
	}
	onlyTest := named["x_train"] == nil && named["y_train"] == nil && named["x_test"] != nil && named["y_test"] != nil
	if onlyTest {
		named = map[string]*Array{"x_train": named["x_test"], "y_train": named["y_test"]}
	}
	needed := []string{"x_train", "y_train"}
	if named["x_test"] != nil || named["y_test"] != nil {
		needed = append(needed, "x_test", "y_test")
	}
	for _, name := range needed {
		if named[name] == nil {
			return Arrays{}, sim.Refuse("path", "%s has no array %q (have: %s)", path, name, strings.Join(names, ", "))
		}
	}
	a := Arrays{
		Train:       named["x_train"],
		TrainLabels: named["y_train"],
		Test:        named["x_test"],
		TestLabels:  named["y_test"],
		Negatives:   named["y_negative"],
		onlyTest:    onlyTest,
	}
	err := a.nameClasses()
	return a, err
}

// OpenNPZ returns the arrays of a NumPy archive by name. Those that are not
// wanted are nil.
func OpenNPZ(path string, wanted func(name string) bool) (map[string]*Array, error) {
	archive, err := openArchive(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	arrays := map[string]*Array{}
	for _, file := range archive.File {
		name := strings.TrimSuffix(file.Name, ".npy")
		arrays[name] = nil
		if !wanted(name) {
			continue
		}
		open := func() (io.ReadCloser, error) { return openMember(path, file.Name) }
		arrays[name], err = arrayFile{path + ": " + name, int64(file.UncompressedSize64), open, npy.ReadHeader}.array()
		if err != nil {
			return nil, err
		}
	}
	return arrays, nil
}

func openArchive(path string) (*zip.ReadCloser, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s as a NumPy archive: %w", path, err)
	}
	return archive, nil
}

// readCloser reads from one thing and closes another.
type readCloser struct {
	io.Reader
	io.Closer
}

func openMember(path, name string) (io.ReadCloser, error) {
	archive, err := openArchive(path)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == name })
	if i < 0 {
		archive.Close()
		return nil, fs.ErrNotExist
	}
	member, err := archive.File[i].Open()
	if err != nil {
		archive.Close()
		return nil, err
	}
	return readCloser{member, archive}, nil
}
