package schema

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// within returns the line and the column of a byte of a string value, or zeros if
// the value is no string. Start is where the parser places the value: within its
// quotes or, in an inline table, at its key.
func within(text string, start, offset int) (line, column int) {
	at := start
	if start == 0 || !strings.ContainsRune(`"'`, rune(text[start-1])) {
		_, value, _ := strings.Cut(text[start:], "=")
		value = strings.TrimLeft(value, " \t")
		quote := value[:min(len(value), 1)]
		if quote != `"` && quote != "'" {
			return 0, 0
		}
		if strings.HasPrefix(value, strings.Repeat(quote, 3)) {
			quote = value[:3]
		}
		at = len(text) - len(value) + len(quote)
	}
	hasEscapes := text[at-1] == '"'
	// A line end that follows the opening quotes is no part of the string.
	at = len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[at:], "\r"), "\n"))
	for at < len(text) {
		written, meant := 1, 1
		if hasEscapes && text[at] == '\\' {
			written, meant = escape(text[at:])
		}
		if meant > offset {
			break
		}
		at += written
		offset -= meant
	}
	before := text[:min(at, len(text))]
	return 1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
}

// escape returns the length of the valid escape that starts a text, and of what it stands for.
func escape(text string) (written, meant int) {
	rest := strings.TrimLeft(text[1:], " \t\r\n")
	if len(rest) < len(text)-1 { // joins two lines
		return len(text) - len(rest), 0
	}
	digits := map[byte]int{'x': 2, 'u': 4, 'U': 8}[text[1]]
	code, _ := strconv.ParseInt(text[2:2+digits], 16, 32) // zero without digits
	return 2 + digits, utf8.RuneLen(rune(code))
}
