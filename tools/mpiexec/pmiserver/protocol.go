package pmiserver

import (
	"errors"
	"fmt"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
)

// A rankState follows the processes that act as one rank, one after another.
type rankState struct {
	app      App
	admitted int // how many processes so far
	last     *conn
}

func (s *Server) handle(c *conn, m pmi.Message) error {
	switch {
	case m.Command() == "page":
		return s.takePage(c, m)
	case m.Command() == "spawn":
		return s.takeSpawn(c, m)
	case m.Command() == "identify":
		identity := s.handler.Identify(c.pid)
		c.reply("identity", "rank", identity.Rank, "size", identity.Size, "named", identity.Named)
		return nil
	case !c.admitted:
		return s.admit(c, m)
	}
	return s.answer(c, m)
}

// answer serves the requests that every MPI makes.
func (s *Server) answer(c *conn, m pmi.Message) error {
	switch m.Command() {
	case "init":
		c.reply("response_to_init", "pmi_version", 1, "pmi_subversion", 1, "rc", 0)
	case "get_my_kvsname":
		c.reply("my_kvsname", "kvsname", s.spaceName(c))
	case "get_appnum":
		c.reply("appnum", "appnum", s.ranks[c.rank].app.Number)
	case "get_universe_size":
		c.reply("universe_size", "size", s.job.Universe)
	case "put":
		s.store.Put(Key{c.world, m["key"]}, m["value"])
		c.reply("put_result", "rc", 0)
	case "get":
		s.store.Get(Key{c.world, m["key"]}, c.replyWith)
	case "barrier_in":
		s.store.Barrier(c.world, func() { c.reply("barrier_out") })
	case "finalize":
		s.handler.Finalized(c.rank)
		c.reply("finalize_ack")
	case "abort":
		code, err := m.Int("exitcode")
		if err != nil {
			return err
		}
		s.handler.Aborted(c.rank, boot.ExitStatus(code), pmi.Unescape(m["message"]))
	default:
		return fmt.Errorf("unknown PMI command %.40q", m.Command())
	}
	return nil
}

func (c *conn) replyWith(value string, found bool) {
	if found {
		c.reply("get_result", "rc", 0, "value", value)
	} else {
		c.reply("get_result", "rc", -1, "msg", "no_such_key")
	}
}

// spaceName is no other job's, because MPICH names its shared memory after it.
func (s *Server) spaceName(c *conn) string { return fmt.Sprint("kvs_", s.job.ID, "_", c.world) }

func (s *Server) admit(c *conn, m pmi.Message) error {
	rank, err := m.Int("pmiid")
	if m.Command() != "initack" || err != nil || s.ranks[rank] == nil {
		c.reply("initack", "rc", -1, "msg", "no_such_rank")
		return fmt.Errorf("a connection began with %.40q and not with a rank", m.Command())
	}
	if !s.handler.Admit(rank, c.pid, false) {
		c.reply("initack", "rc", -1, "msg", pmi.RankTaken)
		return nil
	}
	s.assignRank(c, rank)
	c.reply("initack", append(s.originFields(c), "rc", 0, "size", s.job.Size, "appsize", s.ranks[rank].app.Size)...)
	return nil
}

// assignRank gives a rank to c, and takes it from the last process that had it.
func (s *Server) assignRank(c *conn, rank int) {
	state := s.ranks[rank]
	if last := state.last; last != nil && last.inherited {
		last.admitted = false
	} else if last != nil {
		s.drop(last) // a forked child of that process may still hold it open
	}
	c.admitted, c.rank, c.world = true, rank, state.admitted
	state.last = c
	state.admitted++
}

// takePage serves Dunlin's addition to PMI. It comes on a connection of its own, from C, since a process
// that crashes before MPI_Init has no core.
func (s *Server) takePage(c *conn, m pmi.Message) error {
	rank, err := m.Int("pmiid")
	if err != nil || s.ranks[rank] == nil || c.file == nil {
		return errors.New("a page without a rank or a file")
	}
	s.handler.TakePage(rank, c.pid, c.file)
	c.file = nil
	return nil
}
