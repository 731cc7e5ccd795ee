package boot

import (
	"fmt"

	"dunlin/core/boot/pmi"
)

// reasonMax keeps an abort request, escaped, within the line that any launcher reads.
const reasonMax = 300

// A client is a Job that speaks PMI-1 to a launcher.
type client struct {
	conn
	layout
	rank, size       int
	appNum, universe int
	space            string // the name of the job's key-value space
}

// greet opens the PMI session and asks what the launcher knows about the job.
func (c *client) greet() error {
	if _, err := c.require(pmi.Format("init", "pmi_version", 1, "pmi_subversion", 1), "response_to_init"); err != nil {
		return err
	}
	m, err := c.require(pmi.Format("get_my_kvsname"), "my_kvsname")
	if err != nil {
		return err
	}
	c.space = m["kvsname"]
	if c.appNum, err = c.askAtLeast(0, "get_appnum", "appnum", "appnum"); err != nil {
		return err
	}
	c.universe, err = c.askAtLeast(c.size, "get_universe_size", "universe_size", "size")
	return err
}

// askAtLeast fetches a number, for which launchers send -1 when they don't know it.
func (c *client) askAtLeast(least int, request, reply, field string) (int, error) {
	m, err := c.require(pmi.Format(request), reply)
	if err != nil {
		return 0, err
	}
	n, err := m.Int(field)
	return max(n, least), err
}

func (c *client) Rank() int         { return c.rank }
func (c *client) Size() int         { return c.size }
func (c *client) AppNum() int       { return c.appNum }
func (c *client) UniverseSize() int { return c.universe }
func (c *client) Launched() bool    { return true }

func (c *client) Put(key, value string) error {
	if err := checkEntry(key, value); err != nil {
		return err
	}
	request := pmi.Format("put", "kvsname", c.space, "key", pmi.Escape(key), "value", pmi.Escape(value))
	_, err := c.require(request, "put_result")
	return err
}

func (c *client) Barrier() error {
	_, err := c.require(pmi.Format("barrier_in"), "barrier_out")
	return err
}

func (c *client) Get(_ int, key string) (string, error) {
	m, err := c.call(pmi.Format("get", "kvsname", c.space, "key", pmi.Escape(key)), "get_result")
	if err != nil {
		return "", err
	}
	if m.Failed() {
		return "", errNoKey(key)
	}
	return pmi.Unescape(m["value"]), nil
}

// Abort takes no lock, because another thread may be waiting in Barrier for ever.
func (c *client) Abort(status int, reason string) {
	message := pmi.Escape(fmt.Sprintf("%.*s", reasonMax, reason))
	// A launcher that has gone needs no telling.
	_ = c.send(pmi.Format("abort", "exitcode", ExitStatus(status), "message", message))
}

// Finalize leaves the socket open: mpiexec takes that to mean that the rank is still this process's.
func (c *client) Finalize() error {
	_, err := c.require(pmi.Format("finalize"), "finalize_ack")
	return err
}
