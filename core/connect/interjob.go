package connect

import (
	"crypto/sha256"

	"dunlin/fabric/choice"
	"dunlin/fabric/interjob"
	"dunlin/fabric/shm"
	"dunlin/fabric/sys/limit"
	"dunlin/fabric/tcp"
)

// OpenInterJob adds the network to other jobs, and returns the key by which they know this one.
// Settings that allow no network still let it reach the jobs on this host.
func (c *Connection) OpenInterJob(getenv func(string) string) (key interjob.JobKey, _ error) {
	limit.WantDescriptors(descriptorsToStart)
	token, err := shm.JobToken(c.Job)
	if err != nil {
		return key, err
	}
	digest := sha256.Sum256([]byte(token))
	key = interjob.JobKey(digest[:])
	chosen, err := choice.Read(getenv)
	if err != nil {
		return key, err
	}
	config, err := tcp.ReadConfig(getenv)
	if err == nil && !chosen.AllowsNetwork() {
		err = config.KeepToHost()
	}
	if err != nil {
		return key, err
	}
	network, err := tcp.OpenInterJob(c.Job, key, tcp.Options{Config: config, Control: c.ensureControl(), Warn: c.callbacks.Warn})
	if err != nil {
		return key, err
	}
	c.interJob = network
	c.addNetwork(network)
	return key, nil
}

// InterJob returns the network that OpenInterJob has added.
func (c *Connection) InterJob() interjob.Network { return c.interJob }
