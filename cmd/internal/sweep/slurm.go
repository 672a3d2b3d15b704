package sweep

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/etasim/etasim/cmd/internal/rundir"
)

var (
	//go:embed task.sh
	taskScript string
	//go:embed gather.sh
	gatherScript string
)

const (
	logsDir = "logs"
	// jobsFile has what sbatch printed for each array, so that a later
	// submission can find them in the queue.
	jobsFile = "jobs.txt"
)

var (
	// submitted matches sbatch's answer, also under --parsable.
	submitted = regexp.MustCompile(`(?m)^(?:Submitted batch job )?(\d+)(?:(?:;| on cluster )(\S+))?$`)
	// throttle matches the end of an --array that limits the tasks running at once.
	throttle = regexp.MustCompile(`%\d+$`)
)

// job is a job array that has been submitted.
type job struct {
	id      string
	cluster string // or "" for the local one
}

func jobsIn(printed []byte) []job {
	var jobs []job
	for _, match := range submitted.FindAllStringSubmatch(string(printed), -1) {
		jobs = append(jobs, job{id: match[1], cluster: match[2]})
	}
	return jobs
}

// submission is one call of Submit.
type submission struct {
	etasim string
	folder *rundir.Folder // with an absolute path
	logs   *rundir.Folder
	// options are the user's, without the array, of which only the throttle is taken.
	options  []string
	throttle string
}

// Submit submits the tasks that have unfinished points and are not in the queue
// already, with the given flags for each task's etasim. A second job gathers
// the results once they have all ended, however that happens. What sbatch says
// of the array goes to out.
func (s *Sweep) Submit(ctx context.Context, out, notes io.Writer, flags ...string) error {
	sub, err := s.prepareSubmission()
	if err != nil {
		return err
	}
	defer sub.logs.Close()

	record, err := os.ReadFile(sub.logs.File(jobsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	queued, arrays, err := inQueue(ctx, jobsIn(record))
	if err != nil {
		return err
	}
	if len(queued) > 0 {
		fmt.Fprintf(notes, "%d tasks are in the queue already\n", len(queued))
	}
	tasks := s.tasksToSubmit(queued)
	if len(tasks) == 0 {
		return nil
	}

	printed, err := sub.sbatch(ctx, "task.sh", "%a.log", "--array="+ranges(tasks)+sub.throttle, flags)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s", printed)
	jobs := jobsIn(printed)
	if len(jobs) == 0 {
		return nil // as under --test-only
	}
	if err := sub.logs.WriteText(jobsFile, string(record)+string(printed)); err != nil {
		return err
	}
	arrays = append(arrays, jobs[0].id)
	_, err = sub.sbatch(ctx, "gather.sh", "results.log", "--dependency=afterany:"+strings.Join(arrays, ":"), nil)
	return err
}

// prepareSubmission writes the scripts, and keeps other submissions out until
// the folder of logs is closed.
func (s *Sweep) prepareSubmission() (*submission, error) {
	etasim, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if strings.Contains(etasim, string(filepath.Separator)+"go-build") {
		return nil, fmt.Errorf("%s is a temporary file, which the tasks would not find; build or install etasim first", etasim)
	}
	dir, err := filepath.Abs(s.Dir)
	if err != nil {
		return nil, err
	}
	if strings.Contains(dir, `\`) {
		return nil, fmt.Errorf("%s has a backslash, with which Slurm cannot name a log; choose another --out", dir)
	}
	sub := &submission{etasim: etasim, folder: &rundir.Folder{Path: dir}}
	sub.options, sub.throttle = withoutArray(s.description.Sweep.Slurm)
	if err := os.MkdirAll(sub.folder.File(logsDir), 0o777); err != nil {
		return nil, err
	}
	sub.logs, err = rundir.Await(sub.folder.File(logsDir))
	if err != nil {
		return nil, err
	}
	err = errors.Join(sub.folder.WriteText("task.sh", taskScript), sub.folder.WriteText("gather.sh", gatherScript))
	if err != nil {
		sub.logs.Close()
		return nil, err
	}
	return sub, nil
}

// withoutArray takes --array out of sbatch's options, and returns its %N, if any.
func withoutArray(options []string) (rest []string, limit string) {
	for i, option := range options {
		isValue := i > 0 && (options[i-1] == "--array" || options[i-1] == "-a")
		if isValue || strings.HasPrefix(option, "--array") || strings.HasPrefix(option, "-a") {
			limit = throttle.FindString(option)
		} else {
			rest = append(rest, option)
		}
	}
	return rest, limit
}

func (s *Sweep) tasksToSubmit(queued map[string]bool) []int {
	wanted := make([]bool, maxTasks)
	for _, number := range s.Unfinished() {
		wanted[number%maxTasks] = true
	}
	var tasks []int
	for task := range maxTasks {
		if wanted[task] && !queued[strconv.Itoa(task)] {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// ranges writes rising numbers as sbatch takes them, such as 0-3,7.
func ranges(numbers []int) string {
	var list []string
	for len(numbers) > 0 {
		length := 1
		for length < len(numbers) && numbers[length] == numbers[0]+length {
			length++
		}
		text := strconv.Itoa(numbers[0])
		if length > 1 {
			text += "-" + strconv.Itoa(numbers[length-1])
		}
		list = append(list, text)
		numbers = numbers[length:]
	}
	return strings.Join(list, ",")
}

// sbatch submits a script. The user's options override the defaults before
// them, but not the option after them.
func (sub *submission) sbatch(ctx context.Context, script, log, option string, flags []string) ([]byte, error) {
	logs := strings.ReplaceAll(sub.logs.Path, "%", "%%")
	defaults := []string{"--job-name=etasim", "--requeue", "--open-mode=append", "--output=" + filepath.Join(logs, log)}
	command := []string{option, "--", sub.folder.File(script), sub.etasim, sub.folder.Path}
	printed, err := exec.CommandContext(ctx, "sbatch", slices.Concat(defaults, sub.options, command, flags)...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("sbatch: %w\n%s", err, printed)
	}
	return printed, nil
}

// inQueue returns the indices of the jobs' tasks that wait or run, and the IDs
// of the jobs that have any.
func inQueue(ctx context.Context, jobs []job) (tasks map[string]bool, ids []string, err error) {
	if len(jobs) == 0 {
		return nil, nil, nil
	}
	// Naming the jobs would be an error once Slurm has forgotten them.
	args := []string{"--me", "--all", "--array", "--noheader", "--format=%F %K"}
	cluster := jobs[len(jobs)-1].cluster
	if cluster != "" {
		args = append(args, "--clusters="+cluster)
	}
	printed, err := exec.CommandContext(ctx, "squeue", args...).CombinedOutput()
	if err != nil {
		return nil, nil, fmt.Errorf("squeue: %w\n%s", err, printed)
	}
	tasks = map[string]bool{}
	for line := range strings.Lines(string(printed)) {
		id, index, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !slices.ContainsFunc(jobs, func(j job) bool { return j.id == id }) {
			continue
		}
		tasks[index] = true
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return tasks, ids, nil
}
