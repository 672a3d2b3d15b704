package sim

import (
	"hash/crc32"

	"github.com/etasim/etasim/internal/array"
)

// Unchanged makes a run refuse to go on if the numbers that a component has read
// from a file are no longer those that it began with. An arm may read others.
func Unchanged(c *Component, file string, columns ...[]float64) {
	var checksum uint32
	for _, column := range columns {
		checksum = crc32.Update(checksum, crc32.IEEETable, array.BytesOf(column))
	}
	save := func(a *Arrays) { Export[uint32](a, "file checksum")[0] = checksum }
	load := func(a *Arrays) {
		saved, found := Import[uint32](a, "file checksum")
		if found && !a.Adopted && saved[0] != checksum {
			a.Refuse("%s has changed since the run began", file)
		}
	}
	c.Internal().Store(WholeRun, save, load)
}
