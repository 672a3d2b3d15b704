// Package rundir writes and reads run folders.
package rundir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/gofrs/flock"
)

// The files of a run.
const (
	ExperimentFile = "experiment.toml"
	SummaryFile    = "summary.json"
	WeightsFile    = "weights.npz"
	ProgressFile   = "progress.csv"
	CheckpointFile = "checkpoint"
	PreviousFile   = "checkpoint.previous"
	ReportFile     = "report.html"
	FiguresDir     = "figures"
	ArmsDir        = "arms"
)

var (
	// ownFile matches every name that a run or a sweep may write.
	ownFile = regexp.MustCompile(`(?i)^(experiment\.toml|summary\.json|weights\.npz|progress\.csv|` +
		`sweep\.toml|results\.csv|report\.html|figures|checkpoint(\..*)?|.*\.parquet|.*\.parts)$`)
	// unsafeInName matches what the name of a folder should not have.
	unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)
	// figureFile matches the path by which a report names one of its figures.
	figureFile = regexp.MustCompile(FiguresDir + `/[\pL\pN_-]+\.svg`)
)

// Folder is a run folder. One from Create, Open or Await is held until it is closed.
type Folder struct {
	Path string
	lock *flock.Flock
}

// Vacant returns an error if a run in the folder could overwrite anything.
func Vacant(path string) error {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if ownFile.MatchString(entry.Name()) {
			return fmt.Errorf("%s already holds %s; a run never overwrites, so choose another --out, or resume that one", path, entry.Name())
		}
	}
	return err
}

// Create claims a folder by writing the experiment to it. Without a path, it
// takes the first free runs/NAME-N.
func Create(path, name, experiment string) (*Folder, error) {
	path, err := makeFolder(path, name)
	if err != nil {
		return nil, err
	}
	f, err := hold(path)
	if err != nil {
		return nil, err
	}
	// Another run may have come and gone before the lock was taken.
	err = Vacant(path)
	if err == nil {
		err = f.WriteText(ExperimentFile, experiment)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func makeFolder(path, name string) (string, error) {
	if path != "" {
		if err := Vacant(path); err != nil {
			return "", err
		}
		return path, os.MkdirAll(path, 0o777)
	}
	if err := os.MkdirAll("runs", 0o777); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		path = Named(name, strconv.Itoa(n))
		err := os.Mkdir(path, 0o777)
		if !errors.Is(err, fs.ErrExist) {
			return path, err
		}
	}
}

// Named returns the path runs/NAME-SUFFIX, with whatever a name must not have replaced.
func Named(name, suffix string) string {
	const longest = 50
	stem := []rune(unsafeInName.ReplaceAllString(name, "_"))
	stem = stem[:min(len(stem), longest)]
	return filepath.Join("runs", string(stem)+"-"+suffix)
}

// Open holds the folder of an earlier run.
func Open(path string) (*Folder, error) {
	f := &Folder{Path: path}
	if _, err := os.Stat(f.File(ExperimentFile)); err != nil {
		return nil, fmt.Errorf("%s is not a run folder: %w", path, err)
	}
	_, err := f.ReadSummary()
	if errors.As(err, new(NewerFormatError)) {
		return nil, err
	}
	return hold(path)
}

// File returns the path of a file in the folder.
func (f *Folder) File(name string) string { return filepath.Join(f.Path, name) }

// Has reports whether the folder has a file.
func (f *Folder) Has(name string) bool {
	_, err := os.Stat(f.File(name))
	return err == nil
}

// Remove removes those of the files that exist.
func (f *Folder) Remove(names ...string) error {
	for _, name := range names {
		err := os.Remove(f.File(name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// RemoveReport removes the report and its figures. Other files among the figures stay.
func (f *Folder) RemoveReport() error {
	page, err := os.ReadFile(f.File(ReportFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	figures := figureFile.FindAllString(string(page), -1)
	return f.Remove(append(figures, ReportFile)...)
}
