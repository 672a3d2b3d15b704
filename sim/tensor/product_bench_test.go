package tensor

import (
	"fmt"
	"runtime"
	"testing"
)

// BenchmarkProduct times both products on the shapes of the presets.
func BenchmarkProduct(b *testing.B) {
	pool := NewPool(runtime.GOMAXPROCS(0))
	defer pool.Close()
	for _, shape := range [][3]int{{1, 784, 256}, {2, 256, 256}, {200, 128, 128}, {200, 256, 256}, {100, 784, 256}, {1000, 700, 700}, {500, 700, 700}, {200, 1000, 1000}, {200, 2000, 2000}} {
		rows, pre, post := shape[0], shape[1], shape[2]
		x, u, w, e := NewMatrix(rows, pre), NewMatrix(rows, post), NewPanels(pre, post), NewPanels(rows, post)
		for _, values := range [][]float32{x.Data, w.Data, e.Data} {
			for i := range values {
				values[i] = float32(i%13) / 7
			}
		}
		for name, product := range map[string]func(){
			"drive":    func() { pool.Product(u, x, w) },
			"gradient": func() { pool.Outer(All, w, x, e, false, nil) },
		} {
			b.Run(fmt.Sprintf("%s/%dx%dx%d", name, rows, pre, post), func(b *testing.B) {
				for b.Loop() {
					product()
					pool.Wait()
				}
				b.ReportMetric(2*float64(rows*pre*post*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
