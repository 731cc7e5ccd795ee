package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpitest"
)

// A server is a job of 2 ranks that times cases on request, and sleeps in between. So the MPIs can take
// turns of a millisecond, which launching a job for each turn would not allow.
//
// Rank R reads the named pipe ordersR, and writes repliesR, in the folder that is the program's argument.
// It first writes "PID LIBRARY", then "GOAL SIZES NAME" for each of its cases, and then "end". It answers
// the line "STEPS BYTES NAME" with the seconds that one step took, "wrong data" or "lacking".
type server struct {
	ranks   [2]rankPipes
	listing []string
	cancel  context.CancelFunc
	ended   chan struct{}
	result  mpitest.Result // once it has ended
}

type rankPipes struct {
	orders, replies *os.File
	lines           *bufio.Scanner
}

// A job goes on after these two replies.
var (
	errLacking   = errors.New("lacking")
	errWrongData = errors.New("wrong data")
)

const (
	startLimit = time.Minute
	replyLimit = 20 * time.Second
	stopLimit  = 2 * time.Second
)

// startServer accepts only a job on m's library.
func startServer(ctx context.Context, m mpitest.MPI, dir string, program []string) (_ *server, err error) {
	if dir, err = os.MkdirTemp(dir, "pipes"); err != nil {
		return nil, err
	}
	s := &server{ended: make(chan struct{})}
	for rank := range s.ranks {
		p := &s.ranks[rank]
		if p.orders, err = makePipe(dir, "orders", rank); err != nil {
			return nil, err
		}
		if p.replies, err = makePipe(dir, "replies", rank); err != nil {
			return nil, err
		}
		p.lines = bufio.NewScanner(p.replies)
	}
	ctx, s.cancel = context.WithCancel(ctx)
	job := m.Job(len(s.ranks), append(slices.Clip(program), dir)...)
	job.Timeout = 24 * time.Hour
	go func() {
		s.result, _ = job.Run(ctx) // an early end shows as a missing reply
		for _, p := range s.ranks {
			p.replies.Close()
		}
		close(s.ended)
	}()
	for rank := range s.ranks {
		if err := s.readListing(m, rank); err != nil {
			return nil, s.fail(err)
		}
	}
	return s, nil
}

// makePipe opens both ways, so as not to wait for the other end.
func makePipe(dir, name string, rank int) (*os.File, error) {
	path := filepath.Join(dir, name+strconv.Itoa(rank))
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, fmt.Errorf("making %s: %w", path, err)
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

func (s *server) readListing(m mpitest.MPI, rank int) error {
	line, err := s.ranks[rank].read(startLimit)
	if err != nil {
		return err
	}
	word, library, _ := strings.Cut(line, " ")
	pid, err := strconv.Atoi(word)
	if err != nil || !m.Reported(library) {
		return fmt.Errorf("not a run on this library: %q", line)
	}
	for s.listing = nil; ; s.listing = append(s.listing, line) {
		if line, err = s.ranks[rank].read(replyLimit); err != nil {
			return err
		}
		if line == "end" {
			// Ranks that wake together often wake on one CPU.
			return pin(pid, rank)
		}
	}
}

func (p rankPipes) read(limit time.Duration) (string, error) {
	_ = p.replies.SetReadDeadline(time.Now().Add(limit)) // if the pipe is closed, so says the read
	if p.lines.Scan() {
		return strings.TrimSpace(p.lines.Text()), nil
	}
	if errors.Is(p.lines.Err(), os.ErrDeadlineExceeded) {
		return "", fmt.Errorf("no reply in %v", limit)
	}
	return "", errors.New("the job ended")
}

// time returns the slower rank's seconds for one step. After an error that is no reply, the job has ended.
func (s *server) time(name string, bytes, steps int) (seconds float64, err error) {
	for _, p := range s.ranks {
		if _, err := fmt.Fprintln(p.orders, steps, bytes, name); err != nil {
			return 0, s.fail(err)
		}
	}
	var refusal error
	for _, p := range s.ranks {
		reply, err := p.read(replyLimit)
		if err != nil {
			return 0, s.fail(err)
		}
		switch own, err := strconv.ParseFloat(reply, 64); {
		case reply == errLacking.Error():
			refusal = errLacking
		case reply == errWrongData.Error():
			refusal = errWrongData
		case err != nil:
			return 0, s.fail(fmt.Errorf("not a time: %q", reply))
		default:
			seconds = max(seconds, own)
		}
	}
	return seconds, refusal
}

// stop lets the ranks finalize, so that the MPI removes its files.
func (s *server) stop() {
	for _, p := range s.ranks {
		p.orders.Close()
	}
	defer s.cancel()
	defer time.AfterFunc(stopLimit, s.cancel).Stop()
	<-s.ended
}

func (s *server) fail(cause error) error {
	s.stop()
	if s.result.Status == 0 {
		return cause
	}
	return fmt.Errorf("%w\n%v", cause, s.result)
}

func (s *server) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}
