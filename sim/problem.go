package sim

import (
	"errors"
	"fmt"
	"strings"
)

// Problem is a mistake in a description.
type Problem struct {
	Place   string // file and line, if known
	Key     string // dotted, as in TOML
	Message string
	// Offset, if positive, is the byte of the key's string that is at fault, counted from 1.
	Offset int
}

func (p Problem) Error() string {
	text := p.Message
	for _, prefix := range []string{p.Key, p.Place} {
		if prefix != "" {
			text = prefix + ": " + text
		}
	}
	return text
}

// Problems collects mistakes, so that all are reported at once.
type Problems []Problem

// Refuse returns the error for one bad key of a model's table.
func Refuse(key, format string, args ...any) error {
	return Problems{{Key: key, Message: fmt.Sprintf(format, args...)}}
}

// Add notes a mistake.
func (p *Problems) Add(key, format string, args ...any) { p.Include("", Refuse(key, format, args...)) }

// Include notes an error, if any, that concerns the given table or key.
func (p *Problems) Include(table string, err error) {
	var inner Problems
	if err != nil && !errors.As(err, &inner) {
		inner = Problems{{Message: err.Error()}}
	}
	for _, problem := range inner {
		problem.Key = strings.Trim(table+"."+problem.Key, ".")
		*p = append(*p, problem)
	}
}

// Err returns the problems as an error, or nil if there are none.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	return p
}

func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.Error()
	}
	return strings.Join(lines, "\n")
}
