package psm2

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// machine returns shell that gives a rank a context on a machine with those adapters.
func machine(t *testing.T, sockets ...mpitest.Socket) string {
	return "export FAKEHFI_CONTEXT=$((3 + PMI_RANK)) " + strings.Join(mpitest.SilentHFI(t, sockets...), " ")
}

// onHosts runs two ranks, each of which runs its line of shell first.
func onHosts(t *testing.T, hosts mpitest.Hosts, first, second string) mpitest.Result {
	script := fmt.Sprintf(`if ((PMI_RANK == 0)); then %s; else %s; fi; exec $through "$0"`, first, second)
	c := job(t, nil, 2, "-hosts", hosts.List(), "unshare", "-m", "bash", "-ec", script, mpitest.Program(t, exchange))
	return hosts.Run(t, c).Result
}

func limited(kib int) string {
	return fmt.Sprintf("; ulimit -l %d; through='setpriv --bounding-set=-ipc_lock'", kib)
}

// The library would abort, refuse or hang in each of these cases.
func TestRanksThatTheAdapterCannotJoinUseTCP(t *testing.T) {
	const apart = `this rank has psm2 on host1, but rank 1 has no such device on the same network`
	one, other := machine(t, mpitest.Socket{LID: 1}), machine(t, mpitest.Socket{LID: 2})
	planes := func(lid int) string { return machine(t, mpitest.Socket{LID: lid}, mpitest.Socket{Subnet: 1, LID: lid}) }
	container := one + "; export I_MPI_FABRICS=tmi; mount -t tmpfs own /dev/shm"
	ownPIDs := one + " I_MPI_FABRICS=tmi; through='unshare --pid --fork'"
	for name, test := range map[string]struct {
		hosts                  mpitest.Hosts
		first, second, warning string
	}{
		"two hosts on one adapter":   {twoHosts, one, one, apart},
		"a container for each rank":  {oneHost, container, container, apart},
		"separate process ids":       {oneHost, ownPIDs, ownPIDs, apart},
		"units on different subnets": {twoHosts, planes(1) + " HFI_UNIT=0", planes(2) + " HFI_UNIT=1", apart},
		"a low memlock limit":        {twoHosts, one + limited(8188), other, `its queues take 8 MiB, but this process may lock only 8188 KiB of memory \(ulimit -l\)`},
		"no device in the container": {twoHosts, one + "; unset LD_PRELOAD", other, `cannot use /dev/hfi1_0 \(no such file or directory\)`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := onHosts(t, test.hosts, test.first, test.second)
			mpitest.RequirePassed(t, result, dunlin, 2)
			require.Equal(t, "tcp:1, tcp:1,,", carriers(result), result)
			require.Regexp(t, `(?m)^dunlin: rank 0: .*`+test.warning+`.* Using TCP`, messages(result))
		})
	}
}

func TestNeighboursWithContextsUseTheLibrarysSharedMemory(t *testing.T) {
	t.Parallel()
	both := machine(t, mpitest.Socket{LID: 1}) + " I_MPI_FABRICS=tmi"
	result := onHosts(t, oneHost, both, both)
	mpitest.RequirePassed(t, result, dunlin, 2)
	require.Equal(t, "psm2:1, psm2:1,,", carriers(result), result)
}

// 8 MiB is a common default. A host with many contexts then lets a rank pin next to nothing.
func TestLeastMemlockLimitCopiesAndSaysSo(t *testing.T) {
	t.Parallel()
	both := machine(t, mpitest.Socket{LID: 1, Contexts: 128}) + " I_MPI_FABRICS=tmi" + limited(8192)
	result := onHosts(t, oneHost, both, both)
	mpitest.RequirePassed(t, result, dunlin, 2)
	require.Equal(t, "psm2:1, psm2:1,,", carriers(result), result)
	require.Regexp(t, `^dunlin: rank 0: PSM2 is copying large messages, .* only 8192 KiB .*\n$`, messages(result))
}

// Each would take its first unit, and the library would abort on finding them on different subnets.
func TestHostsThatAreCabledDifferentlyCallOnOneSubnet(t *testing.T) {
	t.Parallel()
	sockets := []mpitest.Socket{{Subnet: 1, LID: 1}, {Subnet: 2, LID: 2}}
	const settings = " HFI_SELECTION_ALG=Packed PSM2_CONNECT_TIMEOUT=2"
	first := machine(t, sockets...) + settings
	sockets[0].LID, sockets[1].LID = 3, 4
	slices.Reverse(sockets)
	result := onHosts(t, twoHosts, first, machine(t, sockets...)+settings)
	require.Equal(t, 1, result.Status, result)
	require.Contains(t, result.Stderr, "PSM2 cannot connect: it does not answer") // no packet moves
}
