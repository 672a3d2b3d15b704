package cortex

// TimingRow is a row of the table "timings": when an area responds, in
// milliseconds, with a 95% interval.
type TimingRow struct {
	Measure string  `parquet:"measure"`
	Area    string  `parquet:"area"`
	Score   float64 `parquet:"hierarchy"`
	Units   int     `parquet:"units"`
	Mean    float64 `parquet:"time_ms"`
	Low     float64 `parquet:"low"`
	High    float64 `parquet:"high"`
}

// OrderRow is a row of the table "orders": Kendall's τ between the areas' times
// and their places, with a 95% interval.
type OrderRow struct {
	Measure     string  `parquet:"measure"`
	Tau         float64 `parquet:"tau"`
	Low         float64 `parquet:"low"`
	High        float64 `parquet:"high"`
	Order       string  `parquet:"order"`
	Correlation float64 `parquet:"r_with_hierarchy"`
}

// Rows returns the timings as two tables.
func (r *Results) Rows() (timings []TimingRow, orders []OrderRow) {
	for _, t := range r.Timings {
		for i, time := range t.Times {
			area := t.Areas[i]
			timings = append(timings, TimingRow{t.Name, area.Name, area.Score, t.Units[i], time.Mean, time.Low, time.High})
		}
		orders = append(orders, OrderRow{t.Name, t.Order.Tau, t.Order.Low, t.Order.High, t.Order.Order, t.Correlation()})
	}
	return timings, orders
}
