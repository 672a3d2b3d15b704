// Package authors holds the curves of the network that Smith, Jiang, Eshraghian,
// Bull and Recanatesi (2025) trained. They are digitised from the vector figures in
// github.com/and-rewsmith/RecurrentForwardForward at commit 30e06f0, and for
// decoding from the authors' submission to ICLR 2024. Those figures keep the
// images that were classified correctly, each with its most surprising wrong label.
package authors

import (
	_ "embed"
	"encoding/csv"
	"strconv"
	"strings"
)

//go:embed curves.csv
var curves string

// The shape of the authors' network and trial.
const (
	Layers = 5
	Steps  = 25
	// Onset is the first step with the label, counted from 0.
	Onset = 10
)

// Curve returns a layer's course through a trial. The measure is "activity", a
// root mean square, or for positive trials also "decoding". Layers count from 1.
func Curve(measure, polarity string, layer int) (values []float64) {
	rows, _ := csv.NewReader(strings.NewReader(curves)).ReadAll() // a test reads the same file
	for _, row := range rows {
		if row[0] == measure && row[1] == polarity && row[2] == strconv.Itoa(layer) {
			value, _ := strconv.ParseFloat(row[4], 64)
			values = append(values, value)
		}
	}
	return values
}
