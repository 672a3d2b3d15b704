// Package rundir writes and reads run folders.
package rundir

import (
	"errors"
	"fmt"
	"io"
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
	lockFile       = ".lock"
)

var (
	ours   = regexp.MustCompile(`(?i)^(experiment\.toml|summary\.json|weights\.npz|progress\.csv|sweep\.toml|results\.csv|report\.html|figures|checkpoint(\..*)?|.*\.parquet|.*\.parts)$`)
	unsafe = regexp.MustCompile(`[^\pL\pN_-]+`)
)

// ErrHeld refuses a folder that is in use.
var ErrHeld = errors.New("held by another etasim process")

// Folder is a run folder. One from Create or Open is held until it is closed.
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
		if ours.MatchString(entry.Name()) {
			return fmt.Errorf("%s already holds %s; a run never overwrites, so choose another --out, or resume that one", path, entry.Name())
		}
	}
	return err
}

// Create claims a folder by writing the experiment to it. Without a path, it
// takes the first free runs/NAME-N.
func Create(path, name, experiment string) (f *Folder, err error) {
	if path == "" {
		path, err = fresh(name)
	}
	if err = errors.Join(err, Vacant(path)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, err
	}
	if f, err = hold(path); err != nil {
		return nil, err
	}
	if err = Vacant(path); err == nil { // again, now that no other run can come between
		err = f.WriteText(ExperimentFile, experiment)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Open holds the folder of an earlier run.
func Open(path string) (*Folder, error) {
	f := &Folder{Path: path}
	if _, err := os.Stat(f.File(ExperimentFile)); err != nil {
		return nil, fmt.Errorf("%s is not a run folder: %w", path, err)
	}
	if _, err := f.ReadSummary(); errors.As(err, new(NewerFormatError)) {
		return nil, err
	}
	return hold(path)
}

// hold takes a lock that the system releases if the process dies.
func hold(path string) (*Folder, error) {
	f := &Folder{Path: path, lock: newLock(path)}
	if held, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	} else if !held {
		return nil, fmt.Errorf("%s is %w", path, ErrHeld)
	}
	return f, nil
}

// Await holds a folder, as soon as no other process does.
func Await(path string) (*Folder, error) {
	f := &Folder{Path: path, lock: newLock(path)}
	return f, f.lock.Lock()
}

func newLock(path string) *flock.Flock {
	return flock.New(filepath.Join(path, lockFile), flock.SetPermissions(0o666))
}

// Close releases the folder.
func (f *Folder) Close() { f.lock.Close() }

// WriteText creates or replaces a file.
func (f *Folder) WriteText(name, text string) error {
	return f.Write(name, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// Named returns the path runs/NAME-SUFFIX, with whatever a name must not have replaced.
func Named(name, suffix string) string {
	stem := []rune(unsafe.ReplaceAllString(name, "_"))
	return filepath.Join("runs", string(stem[:min(len(stem), 50)])+"-"+suffix)
}

func fresh(name string) (string, error) {
	if err := os.MkdirAll("runs", 0o777); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		path := Named(name, strconv.Itoa(n))
		if err := os.Mkdir(path, 0o777); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
	}
}

// File returns the path of a file in the folder.
func (f *Folder) File(name string) string { return filepath.Join(f.Path, name) }
