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
	width   int // columns
	above   int // lines up to the header
	cells   []string
	decimal decimalMark
}

// openCSV takes for the header the first line that, under some separator, has
// the first required column. Whatever stands above it is a title. If there is
// no such line, it returns no rows, and the names that the user may have meant.
func openCSV(file io.Reader, required []string) (source, []header, error) {
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text := bufio.NewReader(&lineReader{Reader: decoded})
	var widest []string
	// A line with only the required name is a title if a wider header follows, and
	// otherwise the header of a lone column.
	var lone []string
	var loneAt int
	var belowLone strings.Builder
	for above := 1; above <= maxAboveHeader; above++ {
		line, err := text.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, nil, err
		}
		if lone != nil {
			belowLone.WriteString(line)
		} else if names := split(line, ','); len(required) > 0 && len(names) == 1 && indexFold(names, required[0]) == 0 {
			lone = names
			loneAt = above
		}
		separators := []rune(",;\t")
		if len(required) == 0 { // with no name to go by, the most cells decide
			slices.SortStableFunc(separators, func(a, b rune) int { return len(split(line, b)) - len(split(line, a)) })
		}
		for _, separator := range separators {
			names := split(line, separator)
			if isHeader(names, required) {
				rows := &csvRows{Reader: newCSVReader(text, separator), width: len(names), above: above}
				return rows, plainHeaders(names), nil
			}
			if len(names) > len(widest) {
				widest = names
			}
		}
	}
	if len(required) == 0 {
		return nil, nil, errors.New("has no header")
	}
	if lone != nil {
		rest := io.MultiReader(strings.NewReader(belowLone.String()), text)
		return &csvRows{Reader: newCSVReader(rest, ','), width: 1, above: loneAt}, plainHeaders(lone), nil
	}
	switch header := strings.Join(widest, ""); {
	case strings.ContainsAny(header, "\x00\x01\x02\x03\x04"):
		return nil, nil, errors.New("is not text; a table is CSV, or its name ends in .csv.gz or .parquet")
	case len(widest) == 1 && strings.ContainsAny(header, " |"):
		return nil, nil, errors.New("has no commas, semicolons or tabs, and nothing else separates cells")
	}
	// A name that has only empty cells beside it is no header.
	widest = slices.DeleteFunc(widest, func(name string) bool { return strings.EqualFold(name, required[0]) })
	return nil, plainHeaders(widest), nil
}

func isHeader(names, required []string) bool {
	if len(required) == 0 {
		return len(names) > 0
	}
	return len(names) > 1 && indexFold(names, required[0]) >= 0
}

func plainHeaders(names []string) (headers []header) {
	for _, name := range names {
		headers = append(headers, header{name: name})
	}
	return headers
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma = separator
	r.TrimLeadingSpace = separator != '\t' // or it would take empty cells for space
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	return r
}

// split returns a line's cells, without the empty ones at its end.
func split(line string, separator rune) []string {
	cells, _ := newCSVReader(strings.NewReader(line), separator).Read() // a line that does not parse is no header
	return trim(cells)
}

// trim removes the space around each cell, and returns the cells up to the last filled one.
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
	for {
		c.cells, err = c.Read()
		if err != nil {
			return c.explain(err)
		}
		filled := len(trim(c.cells))
		if filled == 0 {
			continue
		}
		if filled > c.width || len(c.cells) < c.width {
			return fmt.Errorf("%s has %d cells, and the header has %d", c.place(), len(c.cells), c.width)
		}
		return nil
	}
}

// explain places a syntax error. At the end of the file, it refuses numbers
// whose decimal mark is still in doubt.
func (c *csvRows) explain(err error) error {
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf("line %d: %w", c.above+syntax.Line, syntax.Err)
	}
	conventional := c.Comma == ',' && c.decimal.mark == '.'
	if errors.Is(err, io.EOF) && c.decimal.mark != 0 && !c.decimal.certain && !conventional {
		return fmt.Errorf("%s could mark thousands or decimals, and so could every such number in the file; "+
			"save it without thousands separators, or with commas between cells and decimal points", c.decimal.first)
	}
	return err
}

func (c *csvRows) place() string {
	line, _ := c.FieldPos(0)
	return "line " + strconv.Itoa(c.above+line)
}

func (c *csvRows) text(column int) string { return c.cells[column] }

func (c *csvRows) length(int) int { return 1 }

// decimalMark is what a file's numbers have shown of their decimal mark.
type decimalMark struct {
	mark    byte
	first   string // the first number with it, and its place
	certain bool   // whether any could not be a whole number with a thousands separator
}

var thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

func (c *csvRows) number(column, _ int) (float64, error) {
	cell := c.cells[column]
	if cell == "" {
		return math.NaN(), nil
	}
	at := strings.IndexFunc(cell, func(r rune) bool { return r == '.' || r == ',' })
	if at < 0 {
		return parseNumber(cell)
	}
	withPoint := cell
	if cell[at] == ',' {
		withPoint = cell[:at] + "." + cell[at+1:]
	}
	value, err := strconv.ParseFloat(withPoint, 64)
	if err != nil {
		return 0, notANumber(cell)
	}
	if c.decimal.mark == 0 {
		c.decimal.mark = cell[at]
		c.decimal.first = fmt.Sprintf("%q in %s", cell, c.place())
	}
	if cell[at] != c.decimal.mark {
		return 0, fmt.Errorf("%q has another decimal mark than %s", cell, c.decimal.first)
	}
	c.decimal.certain = c.decimal.certain || !thousands.MatchString(cell)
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
			kept = append(kept, '\n')
			l.length = 0
		default:
			kept = append(kept, b)
			l.length++
		}
		l.afterCR = b == '\r'
	}
	if l.length > MaxLineBytes {
		return 0, fmt.Errorf("has a line over the limit of %d MiB", MaxLineBytes>>20)
	}
	return len(kept), err
}
