// Command bench times etasim. Run it from the repository's root:
//
//	go run ./bench [-torch PYTHON] [-brian2 PYTHON] [-repeats N] [PATTERN]
//
// It prints two tables, in Markdown: the presets beside their peers, and each
// feature at three sizes. A regular expression chooses rows by their name. A
// peer without an interpreter is left out.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
)

type bench struct {
	dir           string // for the binary, data sets and run folders
	torch, brian2 string
	repeats       int
	chosen        *regexp.Regexp
}

func main() {
	var b bench
	flag.StringVar(&b.torch, "torch", "", "a Python with pytorch and numpy")
	flag.StringVar(&b.brian2, "brian2", "", "a Python with brian2")
	flag.IntVar(&b.repeats, "repeats", 3, "runs of each side, in turn; the tables have the medians")
	flag.Parse()
	if b.repeats < 1 || flag.NArg() > 1 {
		log.Fatal("want at least one repeat, and at most one pattern")
	}
	b.chosen, b.dir = must(regexp.Compile(flag.Arg(0))), must(os.MkdirTemp("", "etasim-bench"))
	defer os.RemoveAll(b.dir)
	output("go", "build", "-o", b.dir, "./cmd/etasim")
	b.writeData()
	b.contests()
	b.features()
}

// must panics, so that the temporary folder is still removed.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// medians runs the timers in turn, again and again, and returns the median of each.
func (b *bench) medians(timers ...func() float64) (medians []float64) {
	times := make([][]float64, len(timers))
	for range b.repeats {
		for i, timer := range timers {
			times[i] = append(times[i], timer())
		}
	}
	for _, t := range times {
		slices.Sort(t)
		medians = append(medians, (t[(len(t)-1)/2]+t[len(t)/2])/2)
	}
	return medians
}

func printHeader(cells ...string) {
	fmt.Println()
	printRow(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }
