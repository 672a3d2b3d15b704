package runner

import (
	"github.com/etasim/etasim/cmd/internal/rundir"
	"github.com/etasim/etasim/networks/experiment"
)

const testTable = "test"

// testRow is a row of test.parquet.
type testRow struct {
	Stimulus int32   `parquet:"stimulus"`
	Truth    int32   `parquet:"true_label"`
	Label    int32   `parquet:"label"`
	Surprise float32 `parquet:"surprise"`
	Chosen   bool    `parquet:"chosen"`
}

// rewriteTest repeats the test of a finished run, if its table is lost.
func (r *Run) rewriteTest() error {
	if !r.principal.tested() || r.Folder.HasTable(testTable) {
		return nil
	}
	observer, ok := r.experiment.Observer()
	if !ok {
		return nil
	}
	score, err := observer.Score(observer.HeldOut)
	if err != nil {
		return err
	}
	return writeTest(r.Folder, score)
}

func writeTest(folder *rundir.Folder, score *experiment.Score) error {
	rows := make([]testRow, 0, len(score.Surprise.Values()))
	for stimulus, truth := range score.Truth {
		for label, surprise := range score.Surprise.Row(stimulus) {
			rows = append(rows, testRow{
				Stimulus: int32(stimulus),
				Truth:    int32(truth),
				Label:    int32(label),
				Surprise: surprise,
				Chosen:   label == score.Chosen[stimulus],
			})
		}
	}
	return rundir.WriteTable(folder, testTable, rows)
}
