// Package relay connects the ranks to mpiexec's standard input, output and error.
//
// Output loses and gains no byte unless it is labelled. Lines of different ranks do not mix, yet a
// flushed prompt shows. A slow reader holds up the ranks that write, and never mpiexec's other work.
// The memory that it takes depends on the number of ranks, and not on what they write.
//
// Each host has a Collector, which cuts what its ranks write into lines. The job has one Output.
package relay

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Format says where output goes and how it looks. The texts are patterns: see Output.expand.
type Format struct {
	Prefix         string // for each line
	Stdout, Stderr string // files, in place of mpiexec's own
	Merge          bool   // a rank's stderr is its stdout
}

// A Source is one rank's stdout or stderr.
type Source struct {
	Host, Rank int
	Stderr     bool
}

// ownRank stands for mpiexec itself.
const ownRank = -1

// Output merges the ranks' stdout and stderr into mpiexec's, or into files.
type Output struct {
	format         Format
	hostNames      []string
	stdout, stderr *sink
	redirected     map[Source]*sink
	files          map[fileID]*sink // so that the lines stay whole where two names lead to one file
}

type fileID struct{ device, inode uint64 }

// NewOutput takes the descriptors to write to, and the name of each Source.Host.
func NewOutput(stdout, stderr int, format Format, hostNames []string) *Output {
	o := &Output{format: format, hostNames: hostNames, redirected: map[Source]*sink{}, files: map[fileID]*sink{}}
	o.stdout, o.stderr = o.sinkOf(stdout), o.sinkOf(stderr)
	return o
}

func (o *Output) sinkOf(fd int) *sink {
	var status unix.Stat_t
	_ = unix.Fstat(fd, &status) // a write will fail too, and say why
	id := fileID{status.Dev, status.Ino}
	if o.files[id] == nil {
		o.files[id] = &sink{fd: fd, broken: map[Source]bool{}}
	}
	return o.files[id]
}

// Redirect creates the files that the format names for a rank. Call it before the first Write.
func (o *Output) Redirect(host, rank int) error {
	for stderr, pattern := range map[bool]string{false: o.format.Stdout, true: o.format.Stderr} {
		if pattern == "" {
			continue
		}
		source := Source{host, rank, stderr}
		path := o.expand(pattern, source)
		fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC|unix.O_CLOEXEC, 0o666)
		if err != nil {
			return fmt.Errorf("cannot write to %s: %w", path, err)
		}
		if o.redirected[source] = o.sinkOf(fd); o.redirected[source].fd != fd {
			unix.Close(fd)
		}
	}
	return nil
}

// expand follows Hydra, where %g numbers the job and %p the host.
func (o *Output) expand(pattern string, from Source) string {
	var text strings.Builder
	for {
		literal, rest, _ := strings.Cut(pattern, "%")
		if rest == "" {
			return text.String() + pattern
		}
		text.WriteString(literal)
		switch pattern = rest[1:]; rest[0] {
		case 'r':
			text.WriteString(strconv.Itoa(from.Rank))
		case 'h':
			text.WriteString(o.hostNames[from.Host])
		case 'p':
			text.WriteString(strconv.Itoa(from.Host))
		case 'g':
			text.WriteString("0")
		case 't':
			text.WriteString(time.Now().Format("2006-01-02T15:04:05.000"))
		case '%':
			text.WriteString("%")
		default:
			text.WriteString("%" + rest[:1])
		}
	}
}

func (o *Output) sinkFor(from Source) *sink {
	switch file := o.redirected[from]; {
	case file != nil:
		return file
	case from.Stderr:
		return o.stderr
	}
	return o.stdout
}

// Write returns when text has been written. It reports false if the reader has closed the pipe.
func (o *Output) Write(from Source, text []byte) bool {
	return !errors.Is(o.sinkFor(from).write(from, o.expand(o.format.Prefix, from), text), unix.EPIPE)
}

// EndStream says that a source has ended.
func (o *Output) EndStream(from Source) { o.sinkFor(from).endStream(from) }

// Lost returns the reason if output could not be written. A closed pipe is the least of those.
func (o *Output) Lost() (reason error) {
	for _, file := range o.files {
		if err := file.failure(); err != nil && (reason == nil || errors.Is(reason, unix.EPIPE)) {
			reason = err
		}
	}
	return reason
}

// Explain is Report, followed by indented lines.
func (o *Output) Explain(message, details string) {
	o.Report(strings.TrimSuffix(message+"\n"+details, "\n"))
}

// Report writes mpiexec's own message to stderr, on a line of its own.
func (o *Output) Report(message string) {
	_ = o.stderr.write(Source{Rank: ownRank}, "mpiexec: ", []byte(message+"\n")) // there is nowhere else to say it
}
