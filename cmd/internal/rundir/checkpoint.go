package rundir

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A checkpoint file is this line with the format, a stream of gobs, and the SHA-256 of both.
const checkpointHeader = "etasim checkpoint %d\n"

// NewerFormatError refuses what a later etasim has stored.
type NewerFormatError struct {
	Path   string
	Format int
}

func (e NewerFormatError) Error() string {
	return fmt.Sprintf("%s has format %d, and this etasim reads up to %d; use a newer one", e.Path, e.Format, Format)
}

// WriteCheckpoint writes a checkpoint, and keeps the last one as the previous.
// If it fails, both are as they were.
func (f *Folder) WriteCheckpoint(encode func(*gob.Encoder) error) error {
	file, err := createAtomic(f.File(CheckpointFile))
	if err != nil {
		return err
	}
	file.previous = f.File(PreviousFile)
	hash := sha256.New()
	w := io.MultiWriter(file, hash)
	fmt.Fprintf(w, checkpointHeader, Format) // a buffered writer reports its errors again
	if err = encode(gob.NewEncoder(w)); err == nil {
		_, err = file.Write(hash.Sum(nil))
	}
	return file.commit(err)
}

// ReadCheckpoint decodes the latest checkpoint that is whole, if there ever was
// one. It sets a damaged one aside, and says so in the note.
func (f *Folder) ReadCheckpoint(decode func(*gob.Decoder) error) (note string, err error) {
	latest := readCheckpoint(f.File(CheckpointFile), decode)
	if _, newer := errors.AsType[NewerFormatError](latest); latest == nil || newer {
		return "", latest
	}
	previous := readCheckpoint(f.File(PreviousFile), decode)
	switch missing := errors.Is(latest, fs.ErrNotExist); {
	case missing && errors.Is(previous, fs.ErrNotExist):
		return "", nil
	case previous != nil:
		return "", errors.Join(errors.New("no checkpoint is usable"), latest, previous)
	case !missing:
		err = os.Rename(f.File(CheckpointFile), f.File(CheckpointFile+".damaged"))
	}
	return fmt.Sprintf("%v; falling back to the previous checkpoint", latest), err
}

func readCheckpoint(path string, decode func(*gob.Decoder) error) error {
	stored, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	body := stored[:max(0, len(stored)-sha256.Size)]
	if sum := sha256.Sum256(body); !bytes.Equal(sum[:], stored[len(body):]) {
		return fmt.Errorf("%s is truncated or corrupted: its checksum does not match", path)
	}
	r, format := bytes.NewReader(body), 0
	if _, err = fmt.Fscanf(r, checkpointHeader, &format); format > Format {
		return NewerFormatError{path, format}
	} else if err == nil {
		err = decode(gob.NewDecoder(r))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
