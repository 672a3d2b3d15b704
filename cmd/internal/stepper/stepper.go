// Package stepper lets another program step a run, over a pair of streams.
// docs/stepping.md describes the protocol.
package stepper

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"sync"
	"time"

	"github.com/etasim/etasim/cmd/internal/runner"
	"github.com/etasim/etasim/networks/experiment"
)

// Server answers requests. It is also the run's [runner.Watcher].
type Server struct {
	// Binary is set if outputs follow their reply as float32.
	Binary bool
	// Lockstep is set if the other side sends nothing until it has its reply. The
	// end of the input then means that it has gone, and stops the run at once.
	Lockstep bool

	in       *bufio.Reader
	out      io.Writer
	messages io.Writer
	session  *runner.Session
	stop     func()

	// busy is held from a request to the end of its work.
	busy  sync.Mutex
	began time.Time
	// watching is closed when the look-out of a long step has let go of the input.
	watching chan struct{}

	request     request
	line, bytes []byte
	values      []float32
}

// New returns a server that reads requests, writes replies, and prints the run's notes.
func New(in io.Reader, out, messages io.Writer) *Server {
	const buffered = 1 << 16
	return &Server{in: bufio.NewReaderSize(in, buffered), out: out, messages: messages}
}

// Drive is the run's [runner.Driver].
func (s *Server) Drive(ctx context.Context, session *runner.Session) error {
	s.session = session
	if err := s.greet(); err != nil {
		return err
	}
	ctx, s.stop = context.WithCancel(ctx)
	// A read cannot be broken off, so this goroutine is left behind at a signal.
	go func() {
		defer s.stop()
		if err := s.serve(ctx); err != nil && !errors.Is(err, io.EOF) {
			s.Note(err.Error())
		}
	}()
	<-ctx.Done()
	s.busy.Lock() // waits for the work under way
	defer s.busy.Unlock()
	return session.Err()
}

// greeting is the first line that the server writes.
type greeting struct {
	Folder  string               `json:"folder"`
	Dt      float64              `json:"dt_ms"`
	Time    float64              `json:"time_ms"`
	Inputs  []*experiment.Inlet  `json:"inputs"`
	Outputs []*experiment.Outlet `json:"outputs"`
}

// reply answers a request.
type reply struct {
	Time    float64              `json:"time_ms"`
	Error   string               `json:"error,omitempty"`
	Outputs map[string][]float32 `json:"outputs,omitzero"`
}

// serve returns when there is nothing more to answer. An error is one of the streams.
func (s *Server) serve(ctx context.Context) error {
	for {
		r, err := s.read()
		if err != nil {
			return err
		}
		message, err := s.answer(ctx, r)
		if err != nil {
			return err
		}
		if err := s.send(message); err != nil {
			return err
		}
		if r.Finish && r.refusal == nil {
			return nil
		}
	}
}

func (s *Server) greet() error {
	folder, err := filepath.Abs(s.session.Folder)
	if err != nil {
		return err
	}
	return json.NewEncoder(s.out).Encode(greeting{
		Folder:  folder,
		Dt:      float64(s.session.Dt()),
		Time:    float64(s.session.Time()),
		Inputs:  append([]*experiment.Inlet{}, s.session.Inputs()...),
		Outputs: append([]*experiment.Outlet{}, s.session.Outputs()...),
	})
}

// answer carries out a request, and returns its reply. There is none once the
// run is stopping or has failed.
func (s *Server) answer(ctx context.Context, r *request) ([]byte, error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	if ctx.Err() != nil {
		return nil, io.EOF
	}
	refusal := s.work(ctx, r)
	if ctx.Err() != nil || s.session.Err() != nil {
		return nil, io.EOF
	}
	answer := reply{Time: float64(s.session.Time())}
	hasOutputs := refusal == nil && r.steps()
	if refusal != nil {
		answer.Error = refusal.Error()
	}
	if hasOutputs && !s.Binary {
		answer.Outputs = map[string][]float32{}
		for _, out := range s.session.Outputs() {
			answer.Outputs[out.Name] = out.Values()
		}
	}
	line, err := json.Marshal(answer)
	s.bytes = append(append(s.bytes[:0], line...), '\n')
	if hasOutputs && s.Binary {
		s.appendOutputs()
	}
	return s.bytes, err
}

func (s *Server) work(ctx context.Context, r *request) error {
	s.began = time.Now()
	switch {
	case r.refusal != nil:
		return r.refusal
	case r.Save != "":
		return s.session.Save(r.Save)
	case r.Restore != "":
		return s.session.Restore(r.Restore)
	case r.Finish:
		return s.session.Finish()
	}
	return s.session.Advance(ctx, r.time, r.settings...)
}

func (s *Server) appendOutputs() {
	for _, out := range s.session.Outputs() {
		for _, value := range out.Values() {
			s.bytes = binary.LittleEndian.AppendUint32(s.bytes, math.Float32bits(value))
		}
	}
}

// send writes a reply at one go, and takes the input back from a look-out.
func (s *Server) send(message []byte) error {
	if _, err := s.out.Write(message); err != nil {
		return err
	}
	if s.watching != nil {
		<-s.watching
		s.watching = nil
	}
	return nil
}

// longStep is the wall time after which a step can be broken off from the other side.
const longStep = 50 * time.Millisecond

// Progress posts a look-out on the input once a step turns out to be long. Short
// ones are spared the handing over between threads.
func (s *Server) Progress(phase experiment.Phase, _, _ int64) {
	if !s.Lockstep || phase != experiment.Simulating || s.watching != nil || time.Since(s.began) < longStep {
		return
	}
	watching := make(chan struct{})
	s.watching = watching
	go func() {
		defer close(watching)
		next, err := s.in.Peek(1)
		if err != nil || next[0] == stopByte {
			s.stop()
		}
	}()
}

// Note prints a line.
func (s *Server) Note(text string) { fmt.Fprintln(s.messages, text) }
