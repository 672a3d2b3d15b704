package rundir

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// Write creates or replaces a file, whole or not at all.
func (f *Folder) Write(name string, write func(io.Writer) error) error {
	file, err := createAtomic(f.File(name))
	if err != nil {
		return err
	}
	return file.commit(write(file))
}

// WriteText creates or replaces a file with the given text.
func (f *Folder) WriteText(name, text string) error {
	return f.Write(name, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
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
	partial := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".partial")
	file, err := os.Create(partial)
	if err != nil {
		return nil, err
	}
	return &atomicFile{Writer: bufio.NewWriterSize(file, 1<<16), file: file, path: path}, nil
}

// commit gives the file its name. If err says that writing it has failed, it
// discards the file instead.
func (a *atomicFile) commit(err error) error {
	if err == nil {
		err = a.Flush()
	}
	err = errors.Join(err, a.file.Sync(), a.file.Close())
	if err == nil {
		err = a.rename()
	}
	if err != nil {
		os.Remove(a.file.Name())
		return fmt.Errorf("cannot write %s: %w", a.path, err)
	}
	return nil
}

// rename uses robustio because Windows refuses to replace a file that a reader
// has open. That package tries again for two seconds.
func (a *atomicFile) rename() error {
	if a.previous != "" {
		err := robustio.Rename(a.path, a.previous)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := robustio.Rename(a.file.Name(), a.path); err != nil {
		return err
	}
	// Not every system can sync a folder. Where it can, the name outlasts a power cut.
	dir, err := os.Open(filepath.Dir(a.path))
	if err == nil {
		_ = dir.Sync()
		dir.Close()
	}
	return nil
}
