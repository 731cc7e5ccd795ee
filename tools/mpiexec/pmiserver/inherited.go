package pmiserver

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/procfs"
)

// This file serves MPICH's and Intel MPI's own libraries as Hydra does: on a socket that the rank inherits.

// Inherit returns the socket for a rank to inherit, which the caller closes.
func (s *Server) Inherit(rank int) (int, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	s.conns[ends[0]] = &conn{fd: ends[0], inherited: true, rank: rank}
	// The name only helps a process that has lost its environment.
	_ = unix.Bind(ends[1], &unix.SockaddrUnix{Name: s.Address(rank).String()})
	err = errors.Join(unix.SetNonblock(ends[0], true), unix.SetsockoptInt(ends[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1), s.watch(ends[0]))
	if err != nil {
		unix.Close(ends[1])
		return -1, err
	}
	return ends[1], nil
}

// handleInherited reports why it hangs up on a process that has begun to speak PMI.
func (s *Server) handleInherited(c *conn, data []byte) error {
	if c.admitted && c.sender != c.pid && bytes.HasPrefix(data, []byte("cmd=init ")) && !s.admitInherited(c) {
		return nil
	}
	c.decoder.Feed(data)
	for {
		more, err := s.handleNext(c)
		if err != nil && c.admitted {
			s.handler.Refused(c.rank, fmt.Sprint("has made a request that mpiexec does not know: ", err))
		}
		if err != nil || !more {
			return err
		}
	}
}

func (s *Server) handleNext(c *conn) (more bool, _ error) {
	if c.version2 {
		m, err := c.decoder.Next2()
		if m == nil {
			return false, err
		}
		return true, s.answerVersion2(c, m)
	}
	line, complete, err := c.decoder.NextLine()
	if !complete {
		return false, err
	}
	return true, s.handleLine(c, line)
}

func (s *Server) handleLine(c *conn, line string) error {
	if c.admitted && c.spawning.Wants(line) {
		request, err := c.spawning.Take(line)
		if request != nil {
			s.spawnForForeign(c, *request)
		}
		return err
	}
	switch m, err := pmi.Parse(line); {
	case err != nil:
		return err
	case c.admitted: // MPICH sends init again for a session that follows MPI_Finalize
		return s.answerForeign(c, m)
	case m.Command() != "init":
		return fmt.Errorf("a connection began with %.40q", m.Command())
	case s.admitInherited(c):
		return s.answerForeign(c, m)
	}
	return nil
}

// admitInherited kills a process that it refuses. MPICH has the job's size from the environment, so it cannot
// be made a job of one, and it overlooks a refusal and then waits for ever.
func (s *Server) admitInherited(c *conn) bool {
	if !s.handler.Admit(c.rank, c.sender, true) {
		s.handler.Refused(c.rank, fmt.Sprintf("has started a program (pid %d) whose own MPI takes itself for the rank, so mpiexec has killed it. "+
			"To make it a job of one, unset %s for it", c.sender, pmi.DescriptorVariable))
		if c.sender > 0 {
			_ = unix.Kill(c.sender, unix.SIGKILL)
		}
		return false
	}
	c.pid, c.version2 = c.sender, false
	s.assignRank(c, c.rank)
	return true
}

func (s *Server) answerForeign(c *conn, m pmi.Message) error {
	switch command := m.Command(); {
	case command == "init" && m["pmi_version"] == "2":
		c.version2 = true
		c.reply("response_to_init", "pmi_version", 2, "pmi_subversion", 0, "rc", 0)
	case command == "get_maxes":
		c.reply("maxes", "kvsname_max", 256, "keylen_max", pmi.KeyMax, "vallen_max", pmi.ValueMax)
	case command == "get" && (m["key"] == pmi.MappingKey || m["key"] == pmi.ParentPortKey):
		c.replyWith(s.jobAttribute(m["key"]))
	case command == "abort":
		code, err := m.Int("exitcode")
		if err != nil {
			code = 1
		}
		s.abortForeign(c, code)
	case nameReplies[command] != "":
		s.serveName(c, m)
	default:
		return s.answer(c, m)
	}
	return nil
}

func (s *Server) abortForeign(c *conn, code int) {
	s.handler.Aborted(c.rank, boot.ExitStatus(code), fmt.Sprintf("called MPI_Abort, or had a fatal error, with code %d in an MPI of its own", code))
}

func (s *Server) jobAttribute(name string) (value string, found bool) {
	switch name {
	case "universeSize":
		value = strconv.Itoa(s.job.Universe)
	case pmi.ParentPortKey:
		value = s.job.ParentPort
	case pmi.MappingKey:
		value = s.wholeMapping()
	}
	return value, value != ""
}

// wholeMapping does not rely on the reader to repeat blocks, which Intel MPI does not do under PMI-2. It is empty if
// it would take more than one value. The ranks then compare their hosts' names.
func wholeMapping(mapping string, size int) string {
	hosts, err := pmi.ParseMapping(mapping, size)
	if mapping = pmi.FormatWholeMapping(hosts); err != nil || len(mapping) >= pmi.ValueMax {
		return ""
	}
	return mapping
}

// spawnForForeign answers at once, since the parent has yet to accept its children. It would wait for ever for a
// job that fails, so it is ended.
func (s *Server) spawnForForeign(c *conn, request pmi.Spawn) {
	var err error
	if request.Dir, err = os.Readlink(procfs.Of(c.sender).Path("cwd")); err != nil || unix.Access(request.Dir, unix.X_OK) != nil {
		request.Dir, _ = os.Getwd() // if there is none, the spawned job says so
	}
	c.reply("spawn_result", "rc", 0)
	world := c.world
	s.job.Spawn(request, func(outcome pmi.Outcome) {
		if c.fd >= 0 && c.admitted && c.world == world && (!outcome.Joined || outcome.Status != 0) {
			s.handler.Aborted(c.rank, max(outcome.Status, 1), "has spawned a job that failed: "+outcome.Cause)
		}
	})
}
