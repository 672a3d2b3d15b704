package sweep

import (
	"fmt"
	"testing"
)

func TestTasksAreWrittenAsRanges(t *testing.T) {
	for want, tasks := range map[string][]int{"4": {4}, "0-2": {0, 1, 2}, "0,2-3,5,7-9": {0, 2, 3, 5, 7, 8, 9}} {
		if got := ranges(tasks); got != want {
			t.Errorf("%v is written as %s, want %s", tasks, got, want)
		}
	}
}

func TestOnlyTheThrottleIsTakenFromAUsersArray(t *testing.T) {
	for _, options := range [][]string{
		{"--time=5", "--array=%8"}, {"--array", "0-99%8", "--time=5"}, {"-a", "1%8", "--time=5"}, {"-a%8", "--time=5"},
	} {
		rest, limit := withoutArray(options)
		if fmt.Sprint(rest) != "[--time=5]" || limit != "%8" {
			t.Errorf("%q gives %q and %q", options, rest, limit)
		}
	}
}

func TestJobsAreFoundInWhatSbatchPrints(t *testing.T) {
	printed := "sbatch: a note\nSubmitted batch job 12\n13;west\nSubmitted batch job 14 on cluster east\n"
	if got := fmt.Sprint(jobsIn([]byte(printed))); got != "[{12 } {13 west} {14 east}]" {
		t.Errorf("found %s", got)
	}
}
