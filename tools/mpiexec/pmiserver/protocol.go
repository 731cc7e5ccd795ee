package pmiserver

import (
	"fmt"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
)

// A world is one MPI_COMM_WORLD. When wrapper scripts run several MPI programs in turn, the nth
// process of each rank joins the nth world, even if other ranks are still in an earlier one.
type world struct {
	name    string
	values  map[string]string
	waiting []*conn // in the barrier
}

// A seat is a rank, which processes take one at a time.
type seat struct {
	appNum   int
	admitted int // how many processes so far
	last     *conn
}

func (s *Server) handle(c *conn, m pmi.Message) error {
	if c.world == nil {
		return s.admit(c, m)
	}
	switch m.Command() {
	case "init":
		c.reply("response_to_init", "pmi_version", 1, "pmi_subversion", 1, "rc", 0)
	case "get_my_kvsname":
		c.reply("my_kvsname", "kvsname", c.world.name)
	case "get_appnum":
		c.reply("appnum", "appnum", s.seats[c.rank].appNum)
	case "get_universe_size":
		c.reply("universe_size", "size", len(s.seats))
	case "put":
		c.world.values[m["key"]] = m["value"]
		c.reply("put_result", "rc", 0)
	case "get":
		if value, ok := c.world.values[m["key"]]; ok {
			c.reply("get_result", "rc", 0, "value", value)
		} else {
			c.reply("get_result", "rc", -1, "msg", "no_such_key")
		}
	case "barrier_in":
		c.world.enterBarrier(c, len(s.seats))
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
	if m.Command() != "initack" || err != nil || rank < 0 || rank >= len(s.seats) {
		c.reply("initack", "rc", -1, "msg", "no_such_rank")
		return fmt.Errorf("a connection began with %.40q and not with a rank", m.Command())
	}
	if !s.handler.Admit(rank, c.pid) {
		c.reply("initack", "rc", -1, "msg", pmi.RankTaken)
		return nil
	}
	seat := &s.seats[rank]
	if seat.last != nil {
		s.drop(seat.last) // a forked child of that process may still hold it open
	}
	if seat.admitted == len(s.worlds) {
		s.worlds = append(s.worlds, &world{name: fmt.Sprint("world", len(s.worlds)), values: map[string]string{}})
	}
	c.rank, c.world = rank, s.worlds[seat.admitted]
	seat.last = c
	seat.admitted++
	c.reply("initack", "rc", 0, "size", len(s.seats))
	return nil
}

func (w *world) enterBarrier(c *conn, size int) {
	if w.waiting = append(w.waiting, c); len(w.waiting) < size {
		return
	}
	for _, waiter := range w.waiting {
		waiter.reply("barrier_out")
	}
	w.waiting = w.waiting[:0]
}
