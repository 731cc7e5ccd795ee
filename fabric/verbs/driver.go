// Package verbs is the fabric for InfiniBand and RoCE, on libibverbs: one reliable connection for each
// pair of ranks that talks, made on first use. docs/internals/fabrics.md has the protocols.
//
// The program's thread moves the data. The progress thread makes connections, wakes a sleeping rank, keeps
// the receive queue from running dry and hears of failures. Its lock guards everything.
package verbs

import (
	"cmp"
	"fmt"
	"time"

	"dunlin/fabric/driver"

	"dunlin/fabric/sys/settings"
	"dunlin/fabric/verbs/port"
)

const name = "verbs"

// Driver is how package choice knows the fabric.
var Driver = driver.Driver{Name: name, IntelNames: []string{"ofa", "dapl"}, Probe: probe, Open: open}

// config is what the settings say.
type config struct {
	port                                port.Port
	credits                             int
	pinFrom                             int // the least data for which registering beats copying
	wantedChunk                         int // 0 leaves it to the device
	timeout, serviceLevel, trafficClass uint8
	pkeyIndex                           uint16
	deadAfter                           time.Duration
}

func probe(getenv func(string) string) (string, error) {
	c, err := readConfig(getenv)
	if err != nil {
		return "", err
	}
	return c.port.Describe(), nil
}

func readConfig(getenv func(string) string) (c config, err error) {
	c.port, err = port.Find(port.Devices, getenv)
	read := func(setting settings.Setting) int64 {
		value, readErr := setting.Read(getenv)
		err = cmp.Or(err, readErr)
		return value
	}
	c.credits, c.timeout = int(read(settings.VerbsCredits)), uint8(read(settings.VerbsTimeout))
	c.serviceLevel, c.trafficClass = uint8(read(settings.VerbsServiceLevel)), uint8(read(settings.VerbsTrafficClass))
	c.pkeyIndex, c.deadAfter = uint16(read(settings.VerbsPKeyIndex)), time.Duration(read(settings.DeadHostSeconds))*time.Second
	c.pinFrom, c.wantedChunk = max(int(read(settings.VerbsRDMAKiB))<<10, 1), int(read(settings.VerbsChunkKiB))<<10
	if err == nil && c.credits == 0 {
		err = fmt.Errorf("%s=0: it must be at least 1", settings.VerbsCredits.Name)
	}
	return c, err
}
