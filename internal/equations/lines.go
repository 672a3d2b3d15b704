package equations

import (
	"regexp"
	"strings"
)

// line is one definition of a model. It may take several lines of text.
type line struct {
	name         span
	differential bool
	right        *expression // nil for a bare declaration
	unit         expression
	flags        []span
}

// title names a line in messages.
func (l *line) title() string {
	if l.differential {
		return "d" + l.name.text() + "/dt"
	}
	return l.name.text()
}

var (
	lineStart = regexp.MustCompile(`^(?:d(` + namePattern + `)\s*/\s*dt\s*=|(` + namePattern + `)\s*[=:])`)
	nextLine  = regexp.MustCompile(`\n\s*` + namePattern + `(?:\s*/\s*dt)?\s*(?:=[^=]|:)`)
	// Flags are words in parentheses that no operator precedes.
	lineFlags = regexp.MustCompile(`[\pL\d)]\s*\(([a-zA-Z_, -]*)\)$`)
	flag      = regexp.MustCompile(`[^, ]+(?: +[^, ]+)*`)
)

// parseModel reads lines of the forms "dx/dt = f : unit", "x = f : unit" and
// "x : unit", each with optional flags.
func parseModel(text string) (lines []*line, err error) {
	rest, err := wholeOf("model", text)
	if err != nil {
		return nil, err
	}
	for !rest.isEmpty() {
		if len(lines) == MaxNames {
			return nil, rest.refuse("a model can have %d lines at most", MaxNames)
		}
		l := new(line)
		rest, err = l.parse(rest)
		if err != nil {
			return nil, err
		}
		lines = append(lines, l)
	}
	return lines, nil
}

// firstLine cuts a span at its first line end or semicolon outside parentheses.
func firstLine(s span) (first, rest span) {
	depth := 0
	for i, c := range s.text() {
		depth += nesting(c)
		if depth <= 0 && (c == '\n' || c == ';') {
			return s.part(0, i).trimmed(), s.after(i + 1).trimmed()
		}
	}
	return s, s.after(len(s.text()))
}

// parse reads a line from the start of a span, and returns the rest.
func (l *line) parse(s span) (rest span, err error) {
	match := lineStart.FindStringSubmatchIndex(s.text())
	if match == nil {
		first, _ := firstLine(s)
		return s, s.refuse(`%v is not of the form "dx/dt = … : unit", "x = … : unit" or "x : unit"`, first)
	}
	l.differential = match[2] >= 0
	l.name = s.part(max(match[2], match[4]), max(match[3], match[5]))
	rest = s.after(match[1])
	if s.text()[match[1]-1] == '=' {
		colon := strings.IndexByte(rest.text(), ':')
		if colon < 0 || nextLine.MatchString(rest.text()[:colon+1]) {
			return s, s.refuse(`%s lacks its unit; end it with ": volt", say, or ": 1" for a plain number`, l.title())
		}
		right, err := parse(rest.part(0, colon))
		if err != nil {
			return s, err
		}
		l.right = &right
		rest = rest.after(colon + 1)
	}
	unit, rest := firstLine(rest)
	flags := lineFlags.FindStringSubmatchIndex(unit.text())
	if flags != nil {
		words := unit.part(flags[2], flags[3])
		for _, at := range flag.FindAllStringIndex(words.text(), -1) {
			l.flags = append(l.flags, words.part(at[0], at[1]))
		}
		unit = unit.part(0, flags[2]-1)
	}
	l.unit, err = parse(unit)
	return rest, err
}

// statement is "x = f", or "x += f" and the like.
type statement struct {
	name     span
	operator string // what precedes the =
	right    expression
}

var statementStart = regexp.MustCompile(`^(` + namePattern + `)\s*([-+*/]?)=`)

func parseStatements(key, text string) (statements []statement, err error) {
	rest, err := wholeOf(key, text)
	if err != nil {
		return nil, err
	}
	for !rest.isEmpty() {
		var s span
		s, rest = firstLine(rest)
		if s.isEmpty() {
			continue
		}
		match := statementStart.FindStringSubmatch(s.text())
		if match == nil {
			return nil, s.refuse(`%v is not of the form "x = …" or "x += …"`, s)
		}
		if strings.HasPrefix(s.text()[len(match[0]):], "=") {
			return nil, s.after(len(match[0]) - 1).refuse("== compares; to assign, write =")
		}
		if len(statements) == MaxNames {
			return nil, s.refuse("there can be %d statements at most", MaxNames)
		}
		right, err := parse(s.after(len(match[0])))
		if err != nil {
			return nil, err
		}
		statements = append(statements, statement{s.part(0, len(match[1])), match[2], right})
	}
	return statements, nil
}
