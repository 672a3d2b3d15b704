package stepper

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/sim/units"
)

const (
	// maxRequestBytes limits a line, and the values that follow one.
	maxRequestBytes = 1 << 28
	// stopByte stops the run as the end of the input does. It is Ctrl-C in ASCII.
	stopByte = 3
)

// request is one line of the input.
type request struct {
	Set     map[string]values `json:"set"`
	Binary  []announcement    `json:"binary"`
	Advance *string           `json:"advance"`
	Save    string            `json:"save"`
	Restore string            `json:"restore"`
	Finish  bool              `json:"finish"`

	line     []byte
	time     units.Time
	settings []runner.Setting
	// refusal says what is wrong with the request, if anything.
	refusal error
}

// announcement says that so many values of an input follow the line, as float32.
type announcement struct {
	Name  string `json:"name"`
	Count uint32 `json:"count"`
}

// values is a list of numbers, or a lone one.
type values []float32

func (v *values) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	// The library would take null for zero, and it is what many write for NaN.
	if bytes.Contains(text, []byte("null")) || json.Unmarshal(text, (*[]float32)(v)) != nil {
		return fmt.Errorf("an input takes a finite number or a list of them, not %.40s", text)
	}
	return nil
}

// steps reports whether the request is answered with the outputs.
func (r *request) steps() bool { return r.Set != nil || r.Binary != nil || r.Advance != nil }

// read returns the next request. It is valid until the one after. An error means
// that no more can be read.
func (s *Server) read() (*request, error) {
	line, err := s.readLine()
	if err != nil {
		return nil, err
	}
	// With binary values, a loop sends the same line again and again.
	if !bytes.Equal(line, s.request.line) {
		s.request = request{line: append(s.request.line[:0], line...)}
		s.request.refusal = s.request.parse(line)
	}
	return &s.request, s.readBinary(&s.request)
}

// readLine passes over blank lines, and takes a last one that has no end.
func (s *Server) readLine() ([]byte, error) {
	s.line = s.line[:0]
	for {
		piece, err := s.in.ReadSlice('\n')
		s.line = append(s.line, piece...)
		line := bytes.TrimSpace(bytes.TrimPrefix(s.line, []byte("\ufeff")))
		switch {
		case len(s.line) > maxRequestBytes:
			return nil, fmt.Errorf("a line is over the limit of %d MiB", maxRequestBytes>>20)
		case errors.Is(err, bufio.ErrBufferFull):
		case len(line) > 0 && line[0] == stopByte:
			return nil, io.EOF
		case len(line) > 0:
			return line, nil
		case err != nil:
			return nil, err
		default:
			s.line = s.line[:0]
		}
	}
}

func (r *request) parse(line []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(r)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be this %s", cmp.Or(mismatch.Field, "it"), mismatch.Value)
	}
	if err != nil {
		return fmt.Errorf(`cannot read the request: %w; one looks like {"set": {"cue": [40, 0]}, "advance": "10ms"}`, err)
	}
	if decoder.InputOffset() < int64(len(line)) {
		return errors.New("want one request on a line")
	}
	actions := 0
	for _, asked := range []bool{r.steps(), r.Save != "", r.Restore != "", r.Finish} {
		if asked {
			actions++
		}
	}
	if actions != 1 {
		return errors.New("a request has set or advance or both, or else one of save, restore and finish")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Set)) {
		r.settings = append(r.settings, runner.Setting{Input: name, Values: r.Set[name]})
	}
	if r.Advance == nil {
		return nil
	}
	return r.time.UnmarshalText([]byte(*r.Advance))
}

// readBinary reads the values that a request announces, even if it is refused.
func (s *Server) readBinary(r *request) error {
	total := 0
	for _, announced := range r.Binary {
		total += int(announced.Count)
	}
	if 4*total > maxRequestBytes {
		return fmt.Errorf("a request announces %d values, which is over the limit of %d MiB", total, maxRequestBytes>>20)
	}
	s.bytes = slices.Grow(s.bytes[:0], 4*total)[:4*total]
	if _, err := io.ReadFull(s.in, s.bytes); err != nil {
		return fmt.Errorf("the input ends within the values of a request: %w", err)
	}
	s.values = slices.Grow(s.values[:0], total)[:total]
	for i := range s.values {
		s.values[i] = math.Float32frombits(binary.LittleEndian.Uint32(s.bytes[4*i:]))
	}
	r.settings = r.settings[:min(len(r.settings), len(r.Set))] // without those of an earlier time
	rest := s.values
	for _, announced := range r.Binary {
		r.settings = append(r.settings, runner.Setting{Input: announced.Name, Values: rest[:announced.Count]})
		rest = rest[announced.Count:]
	}
	return nil
}
