package table

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a CSV file.
const (
	MaxLineBytes   = 64 << 20
	maxAboveHeader = 50
)

// csvRows reads a CSV file as spreadsheets save it.
type csvRows struct {
	*csv.Reader
	width, above int // columns, and lines up to the header
	cells        []string
	mark         decimalMark
}

// openCSV takes for the header the first line that, under some separator, has
// the first required column. Whatever stands above it is a title.
func openCSV(file io.Reader, required []string) (source, []string, error) {
	text := bufio.NewReader(&lineReader{Reader: transform.NewReader(file, unicode.BOMOverride(transform.Nop))})
	rows := &csvRows{Reader: csv.NewReader(text)}
	rows.FieldsPerRecord, rows.ReuseRecord = -1, true
	var widest []string
	for err := error(nil); err == nil && rows.above < maxAboveHeader; {
		var line string
		if line, err = text.ReadString('\n'); err != nil && !errors.Is(err, io.EOF) {
			return nil, nil, err
		}
		rows.above++
		for _, rows.Comma = range ",;\t" {
			names := split(line, rows.Comma)
			if len(required) == 0 && len(names) > 0 || len(names) > 1 && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, required[0]) }) {
				rows.width, rows.TrimLeadingSpace = len(names), rows.Comma != '\t'
				return rows, names, nil
			}
			if len(names) > len(widest) {
				widest = names
			}
		}
	}
	if len(required) == 0 {
		return nil, nil, errors.New("has no header")
	}
	// A lone column of that name is no table. The caller suggests from the rest.
	return nil, slices.DeleteFunc(widest, func(name string) bool { return strings.EqualFold(name, required[0]) }), nil
}

// split returns a line's cells, without the empty ones at its end.
func split(line string, separator rune) []string {
	r := csv.NewReader(strings.NewReader(line))
	r.Comma, r.TrimLeadingSpace = separator, separator != '\t'
	cells, _ := r.Read() // a line that does not parse is no header
	return trim(cells)
}

func trim(cells []string) []string {
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (c *csvRows) next() (err error) {
	for filled := 0; filled == 0; {
		if c.cells, err = c.Read(); err != nil {
			return c.explain(err)
		}
		if filled = len(trim(c.cells)); filled > c.width || filled > 0 && len(c.cells) < c.width {
			return fmt.Errorf("%s has %d cells, and the header has %d", c.place(), len(c.cells), c.width)
		}
	}
	return nil
}

func (c *csvRows) explain(err error) error {
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf("line %d: %w", c.above+syntax.Line, syntax.Err)
	}
	if m := &c.mark; errors.Is(err, io.EOF) && m.first != "" && !m.certain && (m.mark == ',' || c.Comma != ',') {
		return fmt.Errorf("%s could mark thousands or decimals, and so could every such number in the file; save it without thousands separators, or with commas between cells and decimal points", m.first)
	}
	return err
}

func (c *csvRows) place() string {
	line, _ := c.FieldPos(0)
	return "line " + strconv.Itoa(c.above+line)
}

func (c *csvRows) text(column int) string { return c.cells[column] }

// decimalMark is what a file's numbers have shown of their decimal mark.
type decimalMark struct {
	mark    byte
	first   string // the first number with it, and its place
	certain bool   // whether any could not be a whole number with a thousands separator
}

var thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

func (c *csvRows) number(column int) (float64, error) {
	cell := c.cells[column]
	if cell == "" {
		return math.NaN(), nil
	}
	i, plain := strings.IndexFunc(cell, func(r rune) bool { return r == '.' || r == ',' }), cell
	if i >= 0 && cell[i] == ',' {
		plain = cell[:i] + "." + cell[i+1:]
	}
	value, err := strconv.ParseFloat(plain, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a plain number", cell)
	}
	if m := &c.mark; i >= 0 {
		if m.first == "" {
			m.mark, m.first = cell[i], fmt.Sprintf("%q in %s", cell, c.place())
		}
		if m.certain = m.certain || !thousands.MatchString(cell); cell[i] != m.mark {
			return 0, fmt.Errorf("%q has another decimal mark than %s", cell, m.first)
		}
	}
	return value, nil
}

// lineReader ends every line with LF, whether it came with LF, CRLF or CR. It
// fails at a line over the limit, before anyone has buffered it all.
type lineReader struct {
	io.Reader
	length  int
	afterCR bool
}

func (l *lineReader) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	kept := p[:0]
	for _, b := range p[:n] {
		switch {
		case b == '\n' && l.afterCR:
		case b == '\n' || b == '\r':
			kept, l.length = append(kept, '\n'), 0
		default:
			kept, l.length = append(kept, b), l.length+1
		}
		l.afterCR = b == '\r'
	}
	if l.length > MaxLineBytes {
		return 0, fmt.Errorf("has a line over the limit of %d MiB", MaxLineBytes>>20)
	}
	return len(kept), err
}
