package network

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// badAddresses gives host1 and host2 a docker0 with one address. Before its good address, host2 lists one
// whose packets vanish, and one that from host1 leads to an unrelated server on host3.
const badAddresses = `
	for host in host1 host2; do
		ip -n $host link add docker0 type bridge
		ip -n $host address add 172.17.0.1/16 dev docker0
		ip -n $host link set docker0 up
	done
	ip -n host2 address flush dev eth0
	for address in 198.51.100.2 198.51.100.3 192.0.2.2; do ip -n host2 address add $address/24 dev eth0; done
	ip -n host3 address add 198.51.100.3/24 dev eth0
	ip address add 198.51.100.1/24 dev eth0
	ip neighbour add 198.51.100.2 lladdr 02:00:00:00:00:01 dev eth0
	ip neighbour add 198.51.100.3 lladdr "$(on-host host3 cat /sys/class/net/eth0/address)" dev eth0
	ip -n host3 neighbour add 198.51.100.1 lladdr "$(cat /sys/class/net/eth0/address)" dev eth0
	on-host host3 "$server" "$manner" &
	until [[ -e listening ]]; do sleep 0.05; done
	"$@"`

// amongBadAddresses runs a job on host1 and host2, in which rank 0 must call rank 1. A search for deadlock would
// have rank 1 call first.
func amongBadAddresses(t *testing.T, manner string, settings ...string) mpitest.Result {
	c := across(t, mpitest.Hosts{Count: 2}, 2, mpitest.Program(t, "absent.c"))
	c = c.WithEnv("server="+mpitest.Program(t, "unrelated_server.c"), "manner="+manner, "DUNLIN_TCP_PORTS=5000", "DUNLIN_DEADLOCK=off").WithEnv(settings...)
	result := mpitest.Hosts{Count: 3}.Run(t, within(badAddresses, c)).Result
	_, err := os.Stat(filepath.Join(c.Dir, "called"))
	require.NoError(t, err, "the unrelated server got no call: %v", result)
	return result
}

// With no limit on waiting, trying the addresses in turn would never get past the first two.
func TestPathIsFoundAmongBadAddresses(t *testing.T) {
	for _, manner := range []string{"silent", "talkative"} {
		t.Run(manner, func(t *testing.T) {
			require.Empty(t, requirePassedOverTCP(t, amongBadAddresses(t, manner, "DUNLIN_DEAD_HOST_S=0"), 2))
		})
	}
}

func TestEveryAddressIsAccountedFor(t *testing.T) {
	result := amongBadAddresses(t, "talkative", "DUNLIN_DEAD_HOST_S=4", "DUNLIN_TCP_INTERFACES=^192.0.2.2")
	require.Equal(t, 1, result.Status, result)
	require.Contains(t, result.Messages(), "dunlin: rank 0: cannot talk to rank 1 on host2: the host is down, or no path leads to it: "+
		"198.51.100.2:5000: no answer; 198.51.100.3:5000: something answered that is not this job; "+
		"172.17.0.1:5000: not tried, because this host has the same address")
}

func TestIPv6(t *testing.T) {
	const script = `
		for i in 1 2; do ip -n host$i address add 2001:db8::$i/64 dev eth0 nodad; done
		"$@"
		nstat -asz Ip6InOctets | awk '/Ip6/ { exit $2 < 1000000 }'`
	hosts := mpitest.Hosts{Count: 2}
	result := hosts.Run(t, within(script, across(t, hosts, 2, mpitest.Program(t, "exchange.c")).WithEnv("DUNLIN_TCP_INTERFACES=2001:db8::/32")))
	requirePassedOverTCP(t, result.Result, 2)
}
