package pmiserver

import (
	"fmt"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
)

// A seat is a rank, which processes take one at a time.
type seat struct {
	appNum   int
	admitted int // how many processes so far
	last     *conn
}

func (s *Server) handle(c *conn, m pmi.Message) error {
	if m.Command() == "page" {
		return s.takePage(c, m)
	}
	if m.Command() == "spawn" {
		return s.takeSpawn(c, m)
	}
	if !c.admitted {
		return s.admit(c, m)
	}
	switch m.Command() {
	case "init":
		c.reply("response_to_init", "pmi_version", 1, "pmi_subversion", 1, "rc", 0)
	case "get_my_kvsname":
		c.reply("my_kvsname", "kvsname", fmt.Sprint("world", c.world))
	case "get_appnum":
		c.reply("appnum", "appnum", s.seats[c.rank].appNum)
	case "get_universe_size":
		c.reply("universe_size", "size", s.job.Universe)
	case "put":
		s.store.Put(Key{c.world, m["key"]}, m["value"])
		c.reply("put_result", "rc", 0)
	case "get":
		s.store.Get(Key{c.world, m["key"]}, func(value string, found bool) {
			if found {
				c.reply("get_result", "rc", 0, "value", value)
			} else {
				c.reply("get_result", "rc", -1, "msg", "no_such_key")
			}
		})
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

func (s *Server) admit(c *conn, m pmi.Message) error {
	rank, err := m.Int("pmiid")
	if m.Command() != "initack" || err != nil || s.seats[rank] == nil {
		c.reply("initack", "rc", -1, "msg", "no_such_rank")
		return fmt.Errorf("a connection began with %.40q and not with a rank", m.Command())
	}
	if !s.handler.Admit(rank, c.pid) {
		c.reply("initack", "rc", -1, "msg", pmi.RankTaken)
		return nil
	}
	seat := s.seats[rank]
	if seat.last != nil {
		s.drop(seat.last) // a forked child of that process may still hold it open
	}
	c.admitted, c.rank, c.world = true, rank, seat.admitted
	seat.last = c
	seat.admitted++
	c.reply("initack", append(s.lineage(c), "rc", 0, "size", s.job.Size)...)
	return nil
}
