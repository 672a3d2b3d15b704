// Package notices holds the licences of the code, fonts and data that others
// made and that the etasim binary contains.
package notices

import _ "embed"

//go:generate go run ./gen

// Text is the notices. It is generated from the build.
//
//go:embed NOTICES.txt
var Text string
