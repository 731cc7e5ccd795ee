// Package relay connects the ranks to mpiexec's standard input, output and error.
//
// Output loses and gains no byte unless it is labelled. Lines of different ranks do not mix, yet a
// flushed prompt shows. A slow reader holds up the ranks that write, and never mpiexec's other work.
package relay

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Output merges the ranks' stdout and stderr into two files.
type Output struct {
	stdout, stderr *sink
	label          bool
	terminal       bool
	streams        []*stream
	running        sync.WaitGroup
}

// NewOutput takes the descriptors to write to. With label, each line starts with its rank.
func NewOutput(stdout, stderr int, label bool) *Output {
	o := &Output{stdout: &sink{fd: stdout}, stderr: &sink{fd: stderr}, label: label, terminal: isTerminal(stdout)}
	var a, b unix.Stat_t
	if unix.Fstat(stdout, &a) == nil && unix.Fstat(stderr, &b) == nil && a.Dev == b.Dev && a.Ino == b.Ino {
		o.stderr = o.stdout // as after 2>&1: the lines of both must stay whole
	}
	return o
}

// Attach returns descriptors for a rank to write to. The caller closes them when the rank has started.
func (o *Output) Attach(rank int) (stdout, stderr int, err error) {
	if stdout, err = o.open(rank, o.stdout, o.terminal); err != nil {
		return 0, 0, err
	}
	if stderr, err = o.open(rank, o.stderr, false); err != nil {
		unix.Close(stdout)
		return 0, 0, err
	}
	return stdout, stderr, nil
}

func (o *Output) open(rank int, to *sink, terminal bool) (int, error) {
	ends := make([]int, 2)
	// Programs flush each line only if they see a terminal. When those run out, a pipe will do.
	if !terminal || openTerminalLike(to.fd, ends) != nil {
		if err := unix.Pipe2(ends, unix.O_CLOEXEC); err != nil {
			return 0, fmt.Errorf("opening a pipe: %w", err)
		}
	}
	_ = unix.SetNonblock(ends[0], true) // cannot fail on a descriptor that is open
	s := &stream{source: os.NewFile(uintptr(ends[0]), "rank output"), sink: to}
	if o.label {
		s.label = fmt.Sprintf("[%d] ", rank)
	}
	o.streams = append(o.streams, s)
	o.running.Go(s.run)
	return ends[1], nil
}

// Done returns a channel that is closed when every stream has ended and been written out.
// Call it after the last Attach.
func (o *Output) Done() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		o.running.Wait()
		close(done)
	}()
	return done
}

// MakeRoom enlarges the pipes where it can, so that ranks that are about to be killed can flush even
// if the reader is slow.
func (o *Output) MakeRoom() {
	for _, s := range o.streams {
		s.control(func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeMax) })
	}
}

// ActiveSince reports whether output has been written since a moment, or is waiting for its reader.
func (o *Output) ActiveSince(moment time.Time) bool {
	return max(o.stdout.lastWrite.Load(), o.stderr.lastWrite.Load()) > moment.UnixNano()
}

// Finish writes out what the ranks have written so far, and ends the streams that their children
// still hold open. It returns the reason if output was lost.
func (o *Output) Finish() error {
	for _, s := range o.streams {
		s.closing.Store(true)
		_ = s.source.SetReadDeadline(time.Now()) // fails if it has ended already
	}
	o.running.Wait()
	if o.stderr == o.stdout {
		return o.stdout.failure()
	}
	return errors.Join(o.stdout.failure(), o.stderr.failure())
}

// Report writes mpiexec's own message to stderr, on a line of its own.
func (o *Output) Report(message string) {
	_ = o.stderr.write(&stream{label: "mpiexec: "}, []byte(message+"\n")) // there is nowhere else to say it
}
