package mpitest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Hosts describes a throwaway cluster, made by the scripts in tools/testbed for
// one command. The hosts are host1, host2 ..., at 192.0.2.1, 192.0.2.2 ... They
// share this machine's files and process ids, and reach only each other.
//
//	hosts := mpitest.Hosts{Count: 2}
//	result := hosts.Run(t, mpitest.Dunlin().Job(2, "-hosts", hosts.List(), program))
//	result.RequireSuccess(t)
//	require.Greater(t, result.Received["host2"], 1<<20)
type Hosts struct {
	Count int
	Slurm bool // whether srun, salloc and sbatch work; each host claims 8 CPUs
}

// HostsResult adds the bytes that crossed each host's eth0, by host name.
// Starting by ssh or srun accounts for some tens of kilobytes.
type HostsResult struct {
	Result
	Received, Sent map[string]int
}

// Names returns host1, host2 ...
func (h Hosts) Names() []string {
	names := make([]string, h.Count)
	for i := range names {
		names[i] = "host" + strconv.Itoa(i+1)
	}
	return names
}

// List returns the names joined by commas, as -hosts takes them.
func (h Hosts) List() string { return strings.Join(h.Names(), ",") }

// Command returns a command that makes the hosts and runs c on the first. There,
// `on-host HOST COMMAND` runs a command on another, and $NETNS_HOSTFILE lists them.
// Only c gets c.Env. The exit status is 125 if the hosts could not be made.
func (h Hosts) Command(c Command) Command { return h.through(nil, c) }

func (h Hosts) through(wrapper []string, c Command) Command {
	args := []string{TestbedPath("netns-hosts"), "-n", strconv.Itoa(h.Count)}
	if h.Slurm {
		args = append(args, TestbedPath("slurm-local"))
	}
	c.Args, c.Env = slices.Concat(args, wrapper, []string{"env"}, c.Env, c.Args), nil
	return c
}

// countTraffic runs a command, then writes "host received sent" lines to the file $0.
const countTraffic = `"$@"
status=$?
for host in $(cat "$NETNS_HOSTFILE"); do
	echo "$host" $(on-host "$host" cat /sys/class/net/eth0/statistics/rx_bytes /sys/class/net/eth0/statistics/tx_bytes)
done >"$0"
exit $status`

// Run runs c on the first host, and fails the test if the hosts cannot be made
// or c does not end in time.
func (h Hosts) Run(t testing.TB, c Command) HostsResult {
	t.Helper()
	counters := filepath.Join(t.TempDir(), "counters")
	result := HostsResult{Run(t, h.through([]string{"sh", "-c", countTraffic, counters}, c)), map[string]int{}, map[string]int{}}
	result.Args = c.Args
	text, err := os.ReadFile(counters)
	if err != nil {
		t.Fatalf("the hosts could not be made: that needs root and the packages of `tools/setup test`\n%v", result)
	}
	for line := range strings.Lines(string(text)) {
		var host string
		var received, sent int
		if _, err := fmt.Sscan(line, &host, &received, &sent); err != nil {
			t.Fatalf("cannot read a host's counters from %q: %v\n%v", line, err, result)
		}
		result.Received[host], result.Sent[host] = received, sent
	}
	return result
}
