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

// banner starts an agent's first line. What comes before it is the noise of the shell's start-up files.
const banner = "\x00dunlin agent "

// A shellAgent is an agent whose link is the stdin and stdout of ssh, so that nothing has to listen.
type shellAgent struct {
	*launcher
	options Options
	self    string
	noise   excerpt
}

func startShell(o Options, self, login string) (*shellAgent, error) {
	started, err := startLauncher(o.shellCommand(self, login), os.Environ(), false)
	return &shellAgent{launcher: started, options: o, self: self}, err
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

func (s *shellAgent) Cancel() { s.kill() }

func (s *shellAgent) Await() (link.Stream, error) {
	reader := bufio.NewReader(s.stdout)
	read := make(chan []string, 1)
	go func() { read <- s.readBanner(reader) }()

	var words []string
	select {
	case words = <-read:
	case <-expire(s.options.startLimit()):
		return link.Stream{}, fmt.Errorf("no agent has answered in %g s, as when a start-up file of the shell waits for input: %s",
			s.options.startLimit().Seconds(), s.output())
	}
	if len(words) == 0 {
		return link.Stream{}, s.explain()
	}
	if words[0] != release {
		return link.Stream{}, fmt.Errorf("its %s is release %.40q, and this one is %q", s.self, words[0], release)
	}
	server := parseConnection(words[1:])
	return link.Stream{Reader: reader, WriteCloser: s.stdin, TCPConn: link.TCPConn{Local: server.Remote, Remote: server.Local}}, nil
}

// readBanner returns the words after the banner, or none if the stream ends first.
func (s *shellAgent) readBanner(reader *bufio.Reader) []string {
	for {
		line, err := reader.ReadSlice('\n')
		if _, rest, found := bytes.Cut(line, []byte(banner)); found && err == nil {
			return strings.Fields(string(rest))
		}
		_, _ = s.noise.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil
		}
	}
}

func (s *shellAgent) output() string {
	stderr, stdout := s.ErrorOutput(), s.noise.String()
	if stderr != "" && stdout != "" {
		return stderr + "; " + stdout // either may be the cause, and the other mere noise
	}
	return cmp.Or(stderr, stdout, s.name+" has said nothing")
}

func (s *shellAgent) explain() error {
	output := s.output()
	switch {
	case strings.Contains(output, s.self):
		return fmt.Errorf("%s (Dunlin must be at the same path on every host)", output)
	case strings.Contains(output, "Permission denied"), strings.Contains(output, "Host key verification failed"):
		return fmt.Errorf("%s (%s must work without asking anything)", output, s.name)
	case s.stderr.String() == "":
		return fmt.Errorf("%s ended before the agent started, as when a start-up file of the shell exits: %s", s.name, output)
	}
	return errors.New(output)
}

func connectByShell() (link.Stream, error) {
	// Go ends a program whose write to descriptor 1 fails, and the agent has ranks to clean up first.
	out, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return link.Stream{}, err
	}
	connection := strings.Fields(os.Getenv("SSH_CONNECTION"))
	stream := link.Stream{Reader: os.Stdin, WriteCloser: os.NewFile(uintptr(out), "link"), TCPConn: parseConnection(connection)}
	_, err = fmt.Fprintf(stream, "\n%s%s %s\n", banner, release, strings.Join(connection, " "))
	return stream, err
}

// parseConnection reads SSH_CONNECTION, the client's address and port and then the server's, as the server sees it.
func parseConnection(words []string) link.TCPConn {
	var ends []netip.AddrPort
	for pair := range slices.Chunk(words, 2) {
		address, errAddress := netip.ParseAddr(pair[0])
		port, errPort := strconv.ParseUint(pair[len(pair)-1], 10, 16)
		if errAddress == nil && errPort == nil {
			ends = append(ends, netip.AddrPortFrom(address, uint16(port)))
		}
	}
	if len(ends) != 2 {
		return link.TCPConn{}
	}
	return link.TCPConn{Local: ends[1], Remote: ends[0]}
}
