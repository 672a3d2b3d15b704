package rundir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
)

// NFS turns flock into a lock on all bytes, which needs a file that is open for writing.
func TestTheLockIsOpenForWriting(t *testing.T) {
	folder, err := Create(t.TempDir(), "run", "")
	testkit.Must(t, err)
	defer folder.Close()
	lock, err := os.Stat(folder.File(lockFile))
	testkit.Must(t, err)
	descriptors, err := filepath.Glob("/proc/self/fd/*")
	testkit.Must(t, err)
	for _, descriptor := range descriptors {
		file, err := os.Stat(descriptor)
		if err != nil || !os.SameFile(file, lock) {
			continue
		}
		// The permissions of the link show how the file was opened.
		link, err := os.Lstat(descriptor)
		testkit.Must(t, err)
		if link.Mode()&0o200 == 0 {
			t.Errorf("the lock is open as %v", link.Mode())
		}
		return
	}
	t.Error("the lock is not open")
}
