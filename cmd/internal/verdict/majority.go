package verdict

import "gonum.org/v1/gonum/stat/distuv"

// Most reports whether so many seeds out of all show that something is true of
// most networks, by a one-sided sign test at [Alpha]. That takes 5 of 5, 7 of 8
// or 9 of 10, and fewer than five seeds never do.
func Most(count, seeds int) bool {
	return count > 0 && distuv.Binomial{N: float64(seeds), P: 0.5}.Survival(float64(count-1)) < Alpha
}
