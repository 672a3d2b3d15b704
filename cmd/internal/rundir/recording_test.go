package rundir

import (
	"runtime"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/etasim/etasim/internal/testkit"
	"github.com/etasim/etasim/recorders"
)

var columns = []recorders.Column{{Name: "n"}, {Name: "parity", Type: recorders.Label, Labels: []string{"even", `"odd", too`}}}

type row struct {
	N      int64  `parquet:"n"`
	Parity string `parquet:"parity"`
}

// Whatever the order of writing, syncing, finishing and going back to an
// earlier sync, the table is the rows that were not gone back on.
func TestARecordingHasEveryRowOnce(t *testing.T) {
	base := t
	rapid.Check(t, func(t *rapid.T) {
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		folder, want, synced, next := &Folder{Path: base.TempDir()}, []row{}, []int{0}, int64(0)
		r, err := folder.Recording("table", columns, 0)
		must(err)
		for _, action := range rapid.SliceOfN(rapid.IntRange(0, 5), 0, 10).Draw(t, "actions") {
			switch action {
			case 0:
				must(r.Sync())
				synced = append(synced, len(want))
			case 1:
				must(r.Finish())
				synced = append(synced, len(want))
			case 2:
				synced = synced[:rapid.IntRange(1, len(synced)).Draw(t, "kept")]
				want = want[:synced[len(synced)-1]]
				r, err = folder.Recording("table", columns, int64(len(want)))
				must(err)
			default:
				for range rapid.SampledFrom([]int{1, 3, batchRows + 5}).Draw(t, "rows") {
					next++
					want = append(want, row{next, columns[1].Labels[next%2]})
					must(r.Write([]float64{float64(next), float64(next % 2)}))
				}
			}
		}
		must(r.Finish())
		if got, err := parquet.ReadFile[row](folder.File("table.parquet")); err != nil || !slices.Equal(got, want) {
			t.Fatalf("read %d rows, want %d; error %v", len(got), len(want), err)
		}
	})
}

func TestRecordingTenTimesAsLongTakesTheSameMemory(t *testing.T) {
	r, err := (&Folder{Path: t.TempDir()}).Recording("table", columns, 0)
	testkit.Must(t, err)
	heldAt := func(rows int64) float64 {
		for r.Rows() < rows {
			if err := r.Write([]float64{float64(r.Rows() * r.Rows() % 1e9), 1}); err != nil {
				t.Fatal(err)
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the library's pools
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	if short, long := heldAt(2*groupRows-1), heldAt(20*groupRows-1); long > 1.1*short {
		t.Errorf("%g bytes are held, then %g", short, long)
	}
	testkit.Must(t, r.Finish())
}
