package data

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/etasim/etasim/internal/npy"
	"github.com/etasim/etasim/sim"
)

func init() { sim.Register("idx", func() Source { return new(IDX) }) }

// IDX is a folder of files in the format of MNIST, each plain or gzipped. Their
// names must have "images" or "labels", and "train", or "t10k" or "test".
type IDX struct {
	// The folder.
	Path string `toml:"path" is:"required path"`
}

// Open implements [Source].
func (i *IDX) Open() (Arrays, error) { return openIDXFolder(os.DirFS(i.Path), i.Path) }

var idxName = regexp.MustCompile(`(train|t10k|test)[-_](images|labels)`)

// arrayName returns the name that an IDX file has in an [NPZ], or "".
func arrayName(file string) string {
	parts := idxName.FindStringSubmatch(strings.ToLower(file))
	if parts == nil || strings.HasPrefix(file, ".") {
		return ""
	}
	split := strings.Replace(parts[1], "t10k", "test", 1)
	if parts[2] == "images" {
		return "x_" + split
	}
	return "y_" + split
}

func openIDXFolder(folder fs.FS, path string) (Arrays, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return Arrays{}, sim.Refuse("path", "cannot read the folder %s: %v", path, errors.Unwrap(err))
	}
	found := map[string]*Array{}
	files := map[string]string{}
	for _, entry := range entries {
		file := entry.Name()
		name := arrayName(file)
		switch earlier := files[name]; {
		case name == "":
			found[file] = nil
		case earlier == "":
			files[name] = file
			found[name], err = openIDX(folder, file, filepath.Join(path, file))
		case earlier+".gz" != file: // an unpacked copy sorts first
			err = fmt.Errorf("%s has both %s and %s", path, earlier, file)
		}
		if err != nil {
			return Arrays{}, refusePath(err)
		}
	}
	return assemble(path, found)
}

// maxInflation is the most bytes that one byte of a gzip file can stand for.
const maxInflation = 1032

// openIDX opens a file in the format of MNIST, gzipped if its name says so.
func openIDX(folder fs.FS, file, name string) (*Array, error) {
	info, err := fs.Stat(folder, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !strings.HasSuffix(strings.ToLower(file), ".gz") {
		open := func() (io.ReadCloser, error) { return folder.Open(file) }
		return arrayFile{name, info.Size(), open, readIDXHeader}.array()
	}
	open := func() (io.ReadCloser, error) { return openGzipped(folder, file) }
	return arrayFile{name, maxInflation * info.Size(), open, readIDXHeader}.array()
}

func openGzipped(folder fs.FS, file string) (io.ReadCloser, error) {
	f, err := folder.Open(file)
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		f.Close()
		return nil, err
	}
	return readCloser{unzipped, f}, nil
}

// idxTypes gives NumPy's code for each of the format's.
var idxTypes = map[uint8]string{8: "u1", 9: "i1", 11: "i2", 12: "i4", 13: "f4", 14: "f8"}

func readIDXHeader(r io.Reader) (npy.Header, error) {
	var magic struct {
		Zero       uint16
		Type, Axes uint8
	}
	if err := binary.Read(r, binary.BigEndian, &magic); err != nil {
		return npy.Header{}, err
	}
	h := npy.Header{Type: idxTypes[magic.Type], Order: binary.BigEndian}
	if magic.Zero != 0 || h.Type == "" {
		return h, errors.New("not an IDX file; the name of a gzipped one must end in .gz")
	}
	lengths := make([]uint32, magic.Axes)
	err := binary.Read(r, binary.BigEndian, lengths)
	for _, length := range lengths {
		h.Shape = append(h.Shape, int(length))
	}
	return h, err
}
