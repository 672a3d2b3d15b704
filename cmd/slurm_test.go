//go:build unix

package cmd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etasim/etasim/internal/testkit"
)

// standIns take the place of Slurm's programs. They note their arguments, and
// answer from files. examples/slurm/check.sh uses the real ones.
var standIns = map[string]string{
	"sbatch":   `printf '%s\n' "$@" >>"$CLUSTER/submitted"; echo "Submitted batch job 7"`,
	"squeue":   `case $* in *%e*) cat "$CLUSTER/end" ;; *) cat "$CLUSTER/queue" ;; esac`,
	"scontrol": `echo "$*" >>"$CLUSTER/controlled"`,
}

// cluster is a sweep on a pretended Slurm, with paths that a shell would misread.
type cluster struct {
	bin, dir string
	args     []string
}

func newCluster(t *testing.T, tables string) *cluster {
	bin := filepath.Join(t.TempDir(), `a 'b' "$c"`)
	testkit.Must(t, os.Mkdir(bin, 0o777))
	testkit.Must(t, os.WriteFile(filepath.Join(bin, "etasim"), []byte(readFile(t, os.Args[0])), 0o777))
	for name, script := range standIns {
		testkit.Must(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/bash\n"+script+"\n"), 0o777))
	}
	writeFile(t, bin, "queue", "")
	writeFile(t, bin, "end", "NONE\n")
	return &cluster{bin: bin, dir: filepath.Join(bin, "$(x); %a"), args: smallSweep(t, tables)}
}

func (c *cluster) execute(t *testing.T, status int, env []string, program string, args ...string) {
	t.Helper()
	process := exec.CommandContext(t.Context(), program, args...)
	process.Env = append([]string{"ETASIM_TEST_MAIN=1", "CLUSTER=" + c.bin, "PATH=" + c.bin + ":" + os.Getenv("PATH")}, env...)
	printed, err := process.CombinedOutput()
	if process.ProcessState.ExitCode() != status {
		t.Fatalf("%s ended with %v, want %d:\n%s", program, err, status, printed)
	}
}

// submit returns the arguments that sbatch got, each on a line.
func (c *cluster) submit(t *testing.T) string {
	t.Helper()
	writeFile(t, c.bin, "submitted", "")
	c.execute(t, 0, nil, filepath.Join(c.bin, "etasim"), append(c.args, "--out", c.dir, "--slurm")...)
	return readFile(t, c.bin, "submitted")
}

// job runs one of the sweep's scripts as Slurm would.
func (c *cluster) job(t *testing.T, status int, script string, env ...string) {
	t.Helper()
	c.execute(t, status, append(env, "SLURM_ARRAY_JOB_ID=7"), "bash", filepath.Join(c.dir, script), filepath.Join(c.bin, "etasim"), c.dir)
}

func TestASweepOnSlurmEqualsALocalOne(t *testing.T) {
	c := newCluster(t, "[sweep]\nseeds = 3\nslurm = [\"--comment=a $b\", \"--array=%2\"]\ngrid.name = [\"it's $HOME `x` \\\"y\\\"\"]\n")
	logs := filepath.Join(c.bin, "$(x); %%a", "logs")
	contains(t, c.submit(t), "--comment=a $b\n", "--array=0-2%2\n", "--output="+logs+"/%a.log\n", "--dependency=afterany:7\n", c.dir+"\n")

	// Task 0 ends, task 1 waits in the queue, and task 2 is lost.
	c.job(t, 0, "task.sh", "SLURM_ARRAY_TASK_ID=0", "SLURM_CPUS_ON_NODE=3")
	contains(t, readFile(t, c.dir, "logs", "0.log"), "with 3 workers")
	writeFile(t, c.bin, "queue", "7 1\n8 2\n")
	contains(t, c.submit(t), "--array=2%2\n")
	writeFile(t, c.bin, "queue", "7 1\n7 2\n")
	if again := c.submit(t); again != "" {
		t.Errorf("submitted queued tasks again:\n%s", again)
	}
	c.job(t, 75, "gather.sh")
	if got := strings.Join(sweepTable(t, c.dir)["status"], " "); got != "done pending pending" {
		t.Errorf("the points are %s", got)
	}

	c.job(t, 0, "task.sh", "SLURM_ARRAY_TASK_ID=2", "SLURM_CPUS_ON_NODE=3", "SLURM_CPUS_PER_TASK=2")
	contains(t, readFile(t, c.dir, "logs", "2.log"), "with 2 workers")
	c.job(t, 0, "task.sh", "SLURM_ARRAY_TASK_ID=1")
	local := t.TempDir()
	etasim(t, 0, append(c.args, "--out", local)...)
	if readFile(t, c.dir, "results.csv") != readFile(t, local, "results.csv") {
		t.Error("the tables differ")
	}
}

func TestATaskThatRunsOutOfTimeRequeuesItself(t *testing.T) {
	c := newCluster(t, "sweep.grid.train.epochs = [1e6]\ntrain.validate_every = 1e6\n")
	c.submit(t)
	writeFile(t, c.bin, "end", "1\n")
	c.job(t, 75, "task.sh", "SLURM_ARRAY_TASK_ID=0")
	contains(t, readFile(t, c.bin, "controlled"), "requeue 7_0")
}
