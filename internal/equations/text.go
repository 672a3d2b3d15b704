package equations

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/etasim/etasim/sim"
)

// Limits on what a user writes. With [formula.MaxNodes] they bound the time to compile it.
const (
	MaxBytes     = 20_000 // of one key
	MaxNesting   = 50     // of parentheses
	MaxNames     = 256    // lines of a model, and parameters
	MaxVariables = 64
)

// span is a part of a key's text.
type span struct {
	key      string
	code     string // the whole text, with its comments blanked
	from, to int
}

var comment = regexp.MustCompile(`#[^\n]*`)

func blanks(text string) string { return strings.Repeat(" ", len(text)) }

// wholeOf returns the span of a key's text.
func wholeOf(key, text string) (span, error) {
	if len(text) > MaxBytes {
		return span{}, sim.Refuse(key, "has %d characters, and the limit is %d", len(text), MaxBytes)
	}
	return span{key, comment.ReplaceAllStringFunc(text, blanks), 0, len(text)}.trimmed(), nil
}

func (s span) text() string { return s.code[s.from:s.to] }

func (s span) isEmpty() bool { return s.from == s.to }

// part returns the bytes [from, to) of a span.
func (s span) part(from, to int) span { return span{s.key, s.code, s.from + from, s.from + to} }

// after returns what follows a span's first n bytes.
func (s span) after(n int) span { return s.part(n, s.to-s.from) }

func (s span) trimmed() span {
	const spaces = " \t\r\n"
	s.to = s.from + len(strings.TrimRight(s.text(), spaces))
	s.from = s.to - len(strings.TrimLeft(s.text(), spaces))
	return s
}

// through returns the span from this one to the end of a later one, with the
// parentheses that it takes to balance those within.
func (s span) through(last span) span {
	s.to = max(s.to, last.to)
	depth, lowest := 0, 0
	for _, c := range s.text() {
		depth += nesting(c)
		lowest = min(lowest, depth)
	}
	for range -lowest {
		s.from = strings.LastIndexByte(s.code[:s.from], '(')
	}
	for range depth - lowest {
		s.to += strings.IndexByte(s.code[s.to:], ')') + 1
	}
	return s
}

// nesting returns what a character adds to the depth of parentheses.
func nesting(c rune) int {
	switch c {
	case '(':
		return 1
	case ')':
		return -1
	}
	return 0
}

// String quotes a span for a message, on one line and not too long.
func (s span) String() string {
	const longest = 60
	line := []rune(strings.Join(strings.Fields(s.text()), " "))
	if len(line) > longest {
		line = append(line[:longest], '…')
	}
	return fmt.Sprintf("%q", string(line))
}

// refuse returns an error at the start of a span.
func (s span) refuse(format string, args ...any) error {
	return sim.Problems{{Key: s.key, Offset: s.from + 1, Message: fmt.Sprintf(format, args...)}}
}
