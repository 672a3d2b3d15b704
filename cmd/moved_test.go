package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
)

func TestAMovedRunFindsTheDataInItsFolderAndTestsOnANewFile(t *testing.T) {
	table := func(first int) (text string) {
		for row := first; row < first+40; row++ {
			text += fmt.Sprintf("%d.5,%d\n", row, row%2)
		}
		return "x,label\n" + text
	}
	dir := filepath.Join(t.TempDir(), "first")
	path := filepath.Join(dir, "data", "rows.csv")
	testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	testkit.Must(t, os.WriteFile(path, []byte(table(0)), 0o666))
	etasim(t, 0, append([]string{"run", "--out", dir}, set("data.kind=csv", "data.path="+path, "network.layers=[4, 4]", "train.epochs=1")...)...)

	moved := filepath.Join(t.TempDir(), "second")
	testkit.Must(t, os.Rename(dir, moved))
	etasim(t, 0, "resume", moved, "--set=train.epochs=2")
	stdout, _ := etasim(t, 0, "test", moved, "--out", t.TempDir(), "--set=data.path="+testkit.File(t, "new.csv", table(40)))
	contains(t, stdout, "% of 40")
}
