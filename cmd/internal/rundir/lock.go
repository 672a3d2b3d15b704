package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const lockFile = ".lock"

// ErrHeld refuses a folder that is in use.
var ErrHeld = errors.New("held by another etasim process")

// hold takes the folder's lock, which the system releases if the process dies.
func hold(path string) (*Folder, error) {
	f := &Folder{Path: path, lock: newLock(path)}
	held, err := f.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	if !held {
		return nil, fmt.Errorf("%s is %w", path, ErrHeld)
	}
	return f, nil
}

// Await holds a folder, as soon as no other process does.
func Await(path string) (*Folder, error) {
	f := &Folder{Path: path, lock: newLock(path)}
	if err := f.lock.Lock(); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return f, nil
}

// newLock opens the file for writing, without which NFS grants no exclusive lock.
func newLock(path string) *flock.Flock {
	return flock.New(filepath.Join(path, lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
}

// Close releases the folder.
func (f *Folder) Close() { f.lock.Close() }
