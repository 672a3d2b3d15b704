package rundir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/etasim/etasim/internal/format1"
	"github.com/etasim/etasim/internal/store"
)

// NewerFormatError refuses what a later etasim has stored.
type NewerFormatError struct {
	Path   string
	Format int
}

func (e NewerFormatError) Error() string {
	return fmt.Sprintf("%s has format %d, and this etasim reads up to %d; use a newer one", e.Path, e.Format, Format)
}

// WriteCheckpoint stores a checkpoint, and keeps the last one as the previous.
// If it fails, both are as they were.
func WriteCheckpoint[T any](f *Folder, checkpoint *T) error {
	file, err := createAtomic(f.File(CheckpointFile))
	if err != nil {
		return err
	}
	file.previous = f.File(PreviousFile)
	return file.commit(store.Write(file, checkpoint))
}

// ReadCheckpoint reads the latest checkpoint that is whole, if there ever was
// one. It sets a damaged one aside, and says so in the note.
func ReadCheckpoint[T any](f *Folder, into *T) (note string, err error) {
	latest := readCheckpoint(f, CheckpointFile, into)
	_, newer := errors.AsType[NewerFormatError](latest)
	if latest == nil || newer {
		return "", latest
	}
	previous := readCheckpoint(f, PreviousFile, into)
	missing := errors.Is(latest, fs.ErrNotExist)
	switch {
	case missing && errors.Is(previous, fs.ErrNotExist):
		return "", nil
	case previous != nil:
		return "", errors.Join(errors.New("no checkpoint is usable"), latest, previous)
	case !missing:
		err = os.Rename(f.File(CheckpointFile), f.File(CheckpointFile+".damaged"))
	}
	return fmt.Sprintf("%v; falling back to the previous checkpoint", latest), err
}

func readCheckpoint[T any](f *Folder, name string, into *T) error {
	file, size, err := openSized(f.File(name))
	if err != nil {
		return err
	}
	defer file.Close()
	if format1.IsCheckpoint(file) {
		// Without its log, the run goes on with a new one.
		progress, _ := os.ReadFile(f.File(ProgressFile))
		err = format1.ReadCheckpoint(io.NewSectionReader(file, 0, size), progress, into)
	} else {
		err = store.Read(file, size, into)
	}
	newer, ok := errors.AsType[store.NewerError](err)
	if ok {
		return NewerFormatError{file.Name(), newer.Format}
	}
	if err != nil {
		return fmt.Errorf("%s %w", file.Name(), err)
	}
	return nil
}
