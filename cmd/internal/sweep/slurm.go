package sweep

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/cmd/internal/rundir"
)

//go:embed task.sh
var taskScript string

// arraySize keeps indices below Slurm's default MaxArraySize.
const arraySize = 1000

// Submit submits the unfinished points as job arrays, with the given flags for
// each task's etasim, and passes on what sbatch prints.
func (s *Sweep) Submit(ctx context.Context, out io.Writer, flags ...string) error {
	etasim, err := os.Executable()
	if err != nil {
		return err
	}
	if strings.Contains(etasim, string(filepath.Separator)+"go-build") {
		return fmt.Errorf("%s is a temporary file, which the tasks would not find; build or install etasim first", etasim)
	}
	dir, err := filepath.Abs(s.Dir)
	folder := &rundir.Folder{Path: dir}
	if err := cmp.Or(err, os.MkdirAll(folder.File("logs"), 0o777), folder.WriteText("task.sh", taskScript)); err != nil {
		return err
	}
	arrays := make([][]string, s.Len()/arraySize+1)
	for _, number := range s.Unfinished() {
		arrays[number/arraySize] = append(arrays[number/arraySize], strconv.Itoa(number%arraySize))
	}
	for i, indices := range arrays {
		if len(indices) == 0 {
			continue
		}
		sbatch := exec.CommandContext(ctx, "sbatch", slices.Concat(
			[]string{"--job-name=etasim", "--requeue", "--signal=B:USR1@90", "--output=/dev/null"}, s.description.Sweep.Slurm,
			[]string{"--array=" + strings.Join(indices, ","), "--", folder.File("task.sh"), etasim, dir, strconv.Itoa(i * arraySize)}, flags)...)
		printed, err := sbatch.CombinedOutput()
		if err != nil {
			return fmt.Errorf("sbatch: %w\n%s", err, printed)
		}
		fmt.Fprintf(out, "%s", printed)
	}
	return nil
}
