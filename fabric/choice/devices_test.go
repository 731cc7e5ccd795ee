package choice

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/fabric"
	"dunlin/fabric/driver"
)

type fakeNetwork struct {
	fabric.Fabric
	name, reach string
	key         [16]byte
}

func (n fakeNetwork) Name() string { return n.name }

// Capabilities reads SEGMENT or SEGMENT/ADAPTER/LOOPBACK.
func (n fakeNetwork) Capabilities() fabric.Capabilities {
	parts := strings.Split(n.reach+"//", "/")
	return fabric.Capabilities{Reach: fabric.Reach{Segment: parts[0], Adapter: parts[1], Loopback: parts[2]}}
}

// fakeDriver does what the variable of its name says: the device is absent, down or busy, or has that reach.
func fakeDriver(name string, intelNames ...string) driver.Driver {
	return driver.Driver{
		Name: name, IntelNames: intelNames,
		Probe: func(getenv func(string) string) (string, error) {
			return name + "0", map[string]error{"": driver.ErrNoDevice, "down": errors.New("its port is down")}[getenv(name)]
		},
		Open: func(setup driver.Setup) (fabric.Fabric, error) {
			if setup.Getenv(name) == "busy" {
				return nil, errors.New("it is busy")
			}
			return fakeNetwork{name: name, reach: setup.Getenv(name), key: setup.JobKey}, nil
		},
	}
}

func useFakeDrivers(t *testing.T) {
	installed := drivers
	drivers = []driver.Driver{fakeDriver("psm2", "tmi"), fakeDriver("verbs", "ofa", "dapl")}
	t.Cleanup(func() { drivers = installed })
}

type countingJob struct {
	boot.Job
	puts, gets *atomic.Int32
}

func (j countingJob) Put(key, value string) error {
	j.puts.Add(1)
	return j.Job.Put(key, value)
}

func (j countingJob) Get(rank int, key string) (string, error) {
	j.gets.Add(1)
	return j.Job.Get(rank, key)
}

type outcome struct {
	devices    []*Devices
	warnings   []string
	puts, gets atomic.Int32
}

// start runs a rank with each of the settings, spread over some hosts.
func start(t *testing.T, hostCount int, settings ...string) *outcome {
	useFakeDrivers(t)
	hosts := make([]int, len(settings))
	for rank := range hosts {
		hosts[rank] = rank % hostCount
	}
	o := &outcome{devices: make([]*Devices, len(hosts)), warnings: make([]string, len(hosts))}
	var ranks sync.WaitGroup
	for rank, job := range boot.InProcessOn(hosts) {
		ranks.Go(func() {
			getenv := environment(settings[rank])
			c, readErr := Read(getenv)
			d, err := c.Devices(countingJob{job, &o.puts, &o.gets})
			assert.NoError(t, errors.Join(readErr, err, job.Barrier(), d.Start(driver.Setup{Getenv: getenv}), job.Barrier()))
			o.devices[rank] = d
			o.warnings[rank], err = d.Warning()
			assert.NoError(t, err)
		})
	}
	ranks.Wait()
	return o
}

func (o *outcome) between(t *testing.T, from, to int) string {
	network, err := o.devices[from].Shared(fabric.Peer(to))
	if require.NoError(t, err); network == nil {
		return TCP
	}
	return network.Name()
}

func TestPairsAgreeAndOneRankWarns(t *testing.T) {
	const both = "psm2=a;verbs=a"
	for _, test := range []struct{ ranks, fromFirst, warning string }{
		{both + " " + both + " " + both, "psm2 psm2", ""},
		{both + " verbs=a psm2=a;verbs=busy " + both, "verbs psm2 psm2", `^1: this rank has verbs on .*, but rank 2 has no such device`},
		{"psm2=a;verbs=down psm2=a;verbs=down", "psm2", ""},
		{"psm2=a psm2=busy psm2=a psm2=busy", "tcp psm2 tcp", `^1: psm2 is not usable on \S+: it is busy. Using TCP instead`},
		{both + " psm2=busy;verbs=a", "verbs", `^1: psm2 .* busy. Using verbs instead`},
		{"verbs=down verbs=down verbs=down", "tcp tcp", `^0: verbs .* its port is down. Using TCP`},
		{"verbs=a none verbs=a none", "tcp verbs tcp", `^0: this rank has verbs .* rank 1 has no such device`},
		{"verbs=a verbs=a verbs=b", "verbs tcp", `^1: .* rank 2 has no such device on the same network`},
		{"psm2=a/x/1 psm2=a/x/1 psm2=a/y/1 psm2=a/y/1", "psm2 psm2 psm2", ""},
		{"psm2=a/x/1 psm2=a/x/2 psm2=a/y/2 psm2=b/z/1", "tcp psm2 tcp", `^0: .* rank 1 has no such device`},
	} {
		t.Run(test.ranks, func(t *testing.T) {
			settings := strings.Fields(test.ranks)
			o := start(t, len(settings), settings...)
			var fromFirst, warnings []string
			for rank, warning := range o.warnings {
				for other := range rank {
					require.Equal(t, o.between(t, rank, other), o.between(t, other, rank))
				}
				fromFirst = append(fromFirst, o.between(t, 0, rank))
				if warning != "" {
					warnings = append(warnings, fmt.Sprint(rank, ": ", warning))
				}
			}
			require.Equal(t, strings.Fields(test.fromFirst), fromFirst[1:])
			require.Equal(t, TCP, o.between(t, 0, len(settings)), "a process of another job")
			require.Len(t, warnings, min(1, len(test.warning)))
			require.Regexp(t, test.warning, strings.Join(warnings, ""))
		})
	}
}

func TestWhatStartingCosts(t *testing.T) {
	const ranks = 64
	all := func(settings string) []string { return strings.Fields(strings.Repeat(settings+" ", ranks)) }

	o := start(t, 1, all("psm2=a")...)
	require.Empty(t, o.devices[0].Open)
	require.Zero(t, o.puts.Load()+o.gets.Load(), "on one host")
	require.Zero(t, start(t, 8, all("none")...).gets.Load(), "with no device")
	for _, settings := range []string{"psm2=a", "psm2=busy"} {
		require.LessOrEqual(t, int(start(t, 8, all(settings)...).gets.Load()), 2*ranks, settings)
	}
}

func TestEachJobHasItsOwnKey(t *testing.T) {
	const forced = "DUNLIN_FABRICS=psm2;psm2=a"
	first, second := start(t, 1, forced, forced), start(t, 1, forced)
	require.Equal(t, first.devices[0].Open, first.devices[1].Open)
	require.NotEqual(t, first.devices[0].Open, second.devices[0].Open)
}

func TestRequiredDeviceMustOpen(t *testing.T) {
	useFakeDrivers(t)
	getenv, job := environment("DUNLIN_FABRICS=psm2,tcp;psm2=busy"), boot.Alone()
	c, err := Read(getenv)
	require.NoError(t, err)
	d, err := c.Devices(job)
	require.NoError(t, errors.Join(err, job.Barrier()))
	require.EqualError(t, d.Start(driver.Setup{Getenv: getenv}), `DUNLIN_FABRICS="psm2,tcp": psm2 is not usable: it is busy`)
}
