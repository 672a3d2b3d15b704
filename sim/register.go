package sim

import "github.com/etasim/etasim/internal/kinds"

// Register makes a model available in TOML as `kind = name`, wherever a table
// describes the interface T. Call it from an init function.
//
// Defaults returns a pointer to a struct of default settings. Tags describe
// its fields:
//
//	toml:"leak"            the key
//	range:"[0,1)"          the valid interval; either end may be left out
//	choices:"relu linear"  the valid words
//	names:"modulator"      the value names a table of that family
//	keys:"population"      each key of a map does
//	needs:"mode=fast"      the key acts only if another of its table has that value, or with != has not
//	is:"required"          the key must be given, and not be empty
//	is:"may-be-empty"      but this one may be
//	is:"repeatable"        a list of names may have one twice
//	is:"optional"          a word or name may be left out
//	is:"path"              a file, relative to the TOML file that names it
//	is:"one-or-many"       an array, or a lone value that stands for an array of one
//	is:"or-list"           a type that parses text also gets an array, as its text
//	is:"signed"            a [Duration] may be negative
//
// A pointer field is an optional key. If the struct has a method
// Validate() error, that runs once the fields have passed; see [Problems].
func Register[T any](name string, defaults func() T) { kinds.Register(name, defaults) }

// Defaults returns a table's struct, such as a trial or a projection, with the
// values that TOML would give the keys that it leaves out.
func Defaults[T any, P interface {
	*T
	SetDefaults()
}]() *T {
	table := P(new(T))
	table.SetDefaults()
	return table
}
