package rundir

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write creates or replaces a file, whole or not at all.
func (f *Folder) Write(name string, write func(io.Writer) error) error {
	file, err := createAtomic(f.File(name))
	if err != nil {
		return err
	}
	return file.commit(write(file))
}

// atomicFile is written under another name, and takes its own when it is whole.
type atomicFile struct {
	*bufio.Writer
	file *os.File
	path string
	// previous, if set, is where a file that already has the name is kept.
	previous string
}

func createAtomic(path string) (*atomicFile, error) {
	// Readers of a folder of Parquet files skip names that start with a dot.
	file, err := os.Create(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".partial"))
	return &atomicFile{Writer: bufio.NewWriterSize(file, 1<<16), file: file, path: path}, err
}

// commit gives the file its name, or discards it if writing it failed.
func (a *atomicFile) commit(err error) error {
	if err == nil {
		err = a.Flush()
	}
	if err = errors.Join(err, a.file.Sync(), a.file.Close()); err == nil {
		err = a.rename()
	}
	if err != nil {
		os.Remove(a.file.Name())
		return fmt.Errorf("cannot write %s: %w", a.path, err)
	}
	return nil
}

func (a *atomicFile) rename() error {
	if a.previous != "" {
		if err := os.Rename(a.path, a.previous); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.Rename(a.file.Name(), a.path); err != nil {
		return err
	}
	// Not every system can sync a folder. Where it can, the name outlasts a power cut.
	if dir, err := os.Open(filepath.Dir(a.path)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
	return nil
}
