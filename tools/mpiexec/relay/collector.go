package relay

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"dunlin/tools/mpiexec/proc"

	"golang.org/x/sys/unix"
)

// A Destination is the job's Output, or an agent's connection to it. Each source makes one call at a time.
type Destination interface {
	Write(from Source, text []byte) (open bool)
	EndStream(from Source)
}

// A Collector reads the output of one host's ranks.
type Collector struct {
	to       Destination
	terminal Terminal
	merge    bool
	piece    int
	streams  []*stream
	running  sync.WaitGroup

	reporting sync.Mutex
	writing   atomic.Int32
	wrote     atomic.Bool // since WasActive was last called
}

// NewCollector gives ranks a stdout like terminal. With merge, that is their stderr too.
func NewCollector(to Destination, terminal Terminal, merge bool) *Collector {
	return &Collector{to: to, terminal: terminal, merge: merge, piece: pieceMax}
}

// ForSize adapts a new Collector to the number of ranks in the job, since mpiexec may hold a piece of each one's output.
func (c *Collector) ForSize(ranks int) *Collector {
	const total = 4 << 20
	c.piece = min(max(total/ranks/stdioBlock*stdioBlock, pieceMin), pieceMax)
	return c
}

// Attach returns descriptors for a rank to write to. The caller closes them when the rank has started.
func (c *Collector) Attach(host, rank int) (stdout, stderr int, err error) {
	if stdout, err = c.open(Source{host, rank, false}); err != nil {
		return 0, 0, err
	}
	if c.merge {
		stderr, err = unix.FcntlInt(uintptr(stdout), unix.F_DUPFD_CLOEXEC, 0)
	} else {
		stderr, err = c.open(Source{host, rank, true})
	}
	if err != nil {
		unix.Close(stdout)
		return 0, 0, err
	}
	return stdout, stderr, nil
}

func (c *Collector) open(from Source) (int, error) {
	ends := make([]int, 2)
	// Programs flush each line only if they see a terminal. When those run out, a pipe will do.
	if from.Stderr || !c.terminal.Present || c.terminal.openLike(ends) != nil {
		var err error
		if ends, err = proc.Pipe(); err != nil {
			return 0, err
		}
	}
	_ = unix.SetNonblock(ends[0], true) // cannot fail on a descriptor that is open
	s := &stream{source: os.NewFile(uintptr(ends[0]), "rank output"), piece: c.piece, write: func(text []byte) bool { return c.write(from, text) }}
	c.streams = append(c.streams, s)
	c.running.Go(func() {
		whole := s.run()
		if c.to.EndStream(from); !whole {
			c.reportCut(from)
		}
	})
	return ends[1], nil
}

func (c *Collector) reportCut(from Source) {
	c.reporting.Lock()
	defer c.reporting.Unlock()
	c.write(Source{from.Host, ownRank, true},
		fmt.Appendf(nil, "mpiexec: a child of rank %d goes on writing after the job, and the rest of its output is lost\n", from.Rank))
}

func (c *Collector) write(from Source, text []byte) bool {
	c.writing.Add(1)
	defer c.writing.Add(-1)
	open := c.to.Write(from, text)
	c.wrote.Store(true)
	return open
}

// Wait returns when every stream has ended and been written out. Call it after the last Attach.
func (c *Collector) Wait() { c.running.Wait() }

// GrowPipes enlarges the pipes where it can, so that ranks that are about to be killed can flush even
// if the reader is slow.
func (c *Collector) GrowPipes() {
	for _, s := range c.streams {
		s.control(func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeMax) })
	}
}

// WasActive reports whether output has been written since the last call, or is waiting for its reader.
// It reads no clock, so a suspension does not look like silence.
func (c *Collector) WasActive() bool {
	waiting := c.writing.Load() > 0
	return c.wrote.Swap(false) || waiting
}

// Finish writes out what the ranks have written so far, and ends the streams that their children
// still hold open, once those have stopped writing.
func (c *Collector) Finish() {
	for _, s := range c.streams {
		s.closing.Store(true)
		_ = s.source.SetReadDeadline(time.Now()) // fails if it has ended already
	}
	c.Wait()
}
