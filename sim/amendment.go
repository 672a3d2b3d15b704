package sim

// Amendment is embedded in a table that may change just some keys of a table
// that something else generates, such as a projection of a [network] shorthand.
// A table is an amendment if it leaves out a required key.
type Amendment struct {
	// Amends lists the keys that an amendment gives. It is nil for a whole table.
	Amends []string
}
