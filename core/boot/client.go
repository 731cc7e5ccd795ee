package boot

import (
	"errors"
	"strings"

	"dunlin/core/boot/pmi"
)

// Slurm reads at most 1,024 bytes of a request, so a long value goes in two parts. The first value
// and the second key end in continued, which pmi.Escape never writes.
const (
	shortValueMax = 768
	continued     = "%+"
)

// A client is a Session that speaks PMI-1 over a socket.
type client struct {
	conn
	space      string // the name of the job's key-value space
	shortLines bool
	family     SpawnInfo
}

// handshake opens the PMI session and asks what the launcher knows about the job.
func (c *client) handshake(rank, size int) (Facts, error) {
	facts := Facts{Rank: rank, Size: size}
	// Slurm sends a mapping whole, and it can have a block for each rank.
	c.decoder.Limit = pmi.LineMax + size*len(",(1000000,1,1)")
	if _, err := c.require(pmi.Format("init", "pmi_version", 1, "pmi_subversion", 1), "response_to_init"); err != nil {
		return facts, err
	}
	m, err := c.require(pmi.Format("get_my_kvsname"), "my_kvsname")
	if err != nil {
		return facts, err
	}
	c.space = m["kvsname"]
	if facts.AppNum, err = c.ask("get_appnum", "appnum", "appnum"); err != nil {
		return facts, err
	}
	if facts.UniverseSize, err = c.ask("get_universe_size", "universe_size", "size"); err != nil {
		return facts, err
	}
	facts.Mapping, err = pmi.JoinMapping(pmi.MappingKey, c.get)
	if errors.Is(err, ErrNoKey) {
		err = nil
	}
	return facts, err
}

// ask returns -1 for a number that the launcher does not know.
func (c *client) ask(request, reply, field string) (int, error) {
	m, err := c.call(pmi.Format(request), reply)
	if err != nil || m.Failed() {
		return -1, err
	}
	return m.Int(field)
}

func (c *client) Put(key, value string) error {
	if c.shortLines && len(value) > shortValueMax {
		return errors.Join(c.put(key, value[:shortValueMax]+continued), c.put(key+continued, value[shortValueMax:]))
	}
	return c.put(key, value)
}

func (c *client) put(key, value string) error {
	_, err := c.require(pmi.Format("put", "kvsname", c.space, "key", key, "value", value), "put_result")
	return err
}

func (c *client) Barrier() error {
	_, err := c.require(pmi.Format("barrier_in"), "barrier_out")
	return err
}

func (c *client) Get(_ int, key string) (string, error) {
	value, err := c.get(key)
	if start, cut := strings.CutSuffix(value, continued); cut {
		value, err = c.get(key + continued)
		value = start + value
	}
	return value, err
}

func (c *client) get(key string) (string, error) {
	m, err := c.call(pmi.Format("get", "kvsname", c.space, "key", key), "get_result")
	if err != nil {
		return "", err
	}
	if m.Failed() {
		return "", ErrNoKey
	}
	return m["value"], nil
}

// Abort takes no lock, because another thread may be waiting in Barrier for ever.
func (c *client) Abort(status int, reason string) {
	const reasonMax = 300 // escaped, it fits the line that any launcher reads
	message := pmi.Escape(reason[:min(len(reason), reasonMax)])
	// A launcher that has gone needs no telling.
	_ = c.send(pmi.Format("abort", "exitcode", status, "message", message))
}

// Finalize leaves the socket open: mpiexec takes that to mean that the rank is still this process's.
func (c *client) Finalize() error {
	_, err := c.require(pmi.Format("finalize"), "finalize_ack")
	return err
}
