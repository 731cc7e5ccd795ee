package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/link"
)

// greeting starts an agent's first line. What comes before it is the noise of the shell's start-up files.
const greeting = "\x00dunlin agent "

// A shell is an agent whose link is the stdin and stdout of ssh, so that nothing has to listen.
type shell struct {
	*starter
	options Options
	self    string
	noise   excerpt
}

func startShell(o Options, self, login string) (*shell, error) {
	started, err := startStarter(o.shellCommand(self, login), os.Environ(), false)
	return &shell{starter: started, options: o, self: self}, err
}

// shellCommand holds nothing of the user's but the host: the job itself travels over the link.
func (o Options) shellCommand(self, login string) []string {
	if o.Method == Fork {
		return []string{self, shellFlag}
	}
	args := slices.Concat(o.Command, o.Args)
	if filepath.Base(o.Command[0]) == "ssh" {
		// The first value of an option counts, so the user's come before these.
		args = append(args, "-T", "-x", "-o", "BatchMode=yes")
		if o.DeadAfter > 0 {
			args = append(args, "-o", "ConnectTimeout="+strconv.Itoa(int(o.DeadAfter.Seconds())))
		}
	}
	return append(args, login, quote(self), shellFlag)
}

// quote suits sh, csh and fish alike. It leaves a plain path alone, for launchers that use no shell.
func quote(path string) string {
	var quoted []byte
	for _, b := range []byte(path) {
		if b < 0x80 && !strings.ContainsRune("/._+-0123456789", rune(b)) && (b|0x20 < 'a' || b|0x20 > 'z') {
			quoted = append(quoted, '\\')
		}
		quoted = append(quoted, b)
	}
	return string(quoted)
}

func (s *shell) GiveUp() { s.kill() }

func (s *shell) Await() (link.Stream, error) {
	reader := bufio.NewReader(s.stdout)
	greeted := make(chan []string, 1)
	go func() { greeted <- s.readGreeting(reader) }()

	var words []string
	select {
	case words = <-greeted:
	case <-expire(s.options.startLimit()):
		return link.Stream{}, fmt.Errorf("no agent has answered in %g s, as when a start-up file of the shell waits for input: %s",
			s.options.startLimit().Seconds(), s.said())
	}
	if len(words) == 0 {
		return link.Stream{}, s.explain()
	}
	if words[0] != release {
		return link.Stream{}, fmt.Errorf("its %s is release %.40q, and this one is %q", s.self, words[0], release)
	}
	server := parseConnection(words[1:])
	return link.Stream{Reader: reader, WriteCloser: s.stdin, Path: link.Path{Local: server.Remote, Remote: server.Local}}, nil
}

// readGreeting returns the words after the greeting, or none if the stream ends first.
func (s *shell) readGreeting(reader *bufio.Reader) []string {
	for {
		line, err := reader.ReadSlice('\n')
		if _, rest, found := bytes.Cut(line, []byte(greeting)); found && err == nil {
			return strings.Fields(string(rest))
		}
		_, _ = s.noise.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil
		}
	}
}

func (s *shell) said() string {
	stderr, stdout := s.LastWords(), s.noise.String()
	if stderr != "" && stdout != "" {
		return stderr + "; " + stdout // either may be the cause, and the other mere noise
	}
	return cmp.Or(stderr, stdout, s.name+" has said nothing")
}

func (s *shell) explain() error {
	said := s.said()
	switch {
	case strings.Contains(said, s.self):
		return fmt.Errorf("%s (Dunlin must be at the same path on every host)", said)
	case strings.Contains(said, "Permission denied"), strings.Contains(said, "Host key verification failed"):
		return fmt.Errorf("%s (%s must work without asking anything)", said, s.name)
	case s.stderr.String() == "":
		return fmt.Errorf("%s ended before the agent started, as when a start-up file of the shell exits: %s", s.name, said)
	}
	return errors.New(said)
}

func joinShell() (link.Stream, error) {
	// Go ends a program whose write to descriptor 1 fails, and the agent has ranks to clean up first.
	out, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return link.Stream{}, err
	}
	connection := strings.Fields(os.Getenv("SSH_CONNECTION"))
	stream := link.Stream{Reader: os.Stdin, WriteCloser: os.NewFile(uintptr(out), "link"), Path: parseConnection(connection)}
	_, err = fmt.Fprintf(stream, "\n%s%s %s\n", greeting, release, strings.Join(connection, " "))
	return stream, err
}

// parseConnection reads SSH_CONNECTION, the client's address and port and then the server's, as the server sees it.
func parseConnection(words []string) link.Path {
	var ends []netip.AddrPort
	for pair := range slices.Chunk(words, 2) {
		address, errAddress := netip.ParseAddr(pair[0])
		port, errPort := strconv.ParseUint(pair[len(pair)-1], 10, 16)
		if errAddress == nil && errPort == nil {
			ends = append(ends, netip.AddrPortFrom(address, uint16(port)))
		}
	}
	if len(ends) != 2 {
		return link.Path{}
	}
	return link.Path{Local: ends[1], Remote: ends[0]}
}
