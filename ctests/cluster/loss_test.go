package cluster

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// quickly shortens the wait for a dead host. On a busy machine ssh still has time to connect, and an agent 32 s to start.
const quickly = "export DUNLIN_DEAD_HOST_S=8\nslow_ssh='-launcher-args -oConnectTimeout=60'\n"

func TestLostHostEndsTheJobEverywhere(t *testing.T) {
	t.Parallel()
	const cut, silent = "on-host switch ip link set port3 nomaster", "no answer for 8 s"
	for name, c := range map[string]struct {
		hosts                mpitest.Hosts
		start, event, report string
	}{
		"cut":          {three, "linger 3 -f $NETNS_HOSTFILE $slow_ssh", cut, "lost host3: " + silent},
		"in a tree":    {three, "linger 3 -f $NETNS_HOSTFILE $slow_ssh -branch-count 1", "on-host host3 ip link set eth0 down", `lost host3 \(from host2\): ` + silent},
		"under Slurm":  {slurm, allocated + "linger 3", cut, "lost host3: " + silent},
		"agent killed": {three, "linger 3 -f $NETNS_HOSTFILE $slow_ssh", `kill -KILL $(<"$dir/agent.2")`, "lost host3: its agent has ended"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := script(t, c.hosts, quickly+c.start+"\n"+c.event+"\nwait $job; echo $?; await_no_process")
			assert.Equal(t, "1\n", result.RequireSuccess(t).Stdout)
			assert.Regexp(t, "^mpiexec: "+c.report+".*\n$", result.Stderr)
			assert.Less(t, result.Elapsed, time.Minute, "TCP's own limit is a quarter of an hour")
		})
	}
}

func TestLostHostIsBlamedAndNotTheRanksThatMissIt(t *testing.T) {
	t.Parallel()
	linger := mpitest.Compile(t, dunlin, "../launcher/programs/linger.c")
	result := script(t, two, quickly+`"$mpiexec" -hosts host1,host2 $slow_ssh "$1" finish >"$dir/out" & job=$!
		await '[ "$(grep -c ready "$dir/out")" = 2 ]'
		on-host switch ip link set port2 nomaster; kill -USR1 $job; wait $job`, linger)
	require.Equal(t, 1, result.Status, result)
	require.Regexp(t, "(?m)^mpiexec: lost host2: no answer.*\n\\z", result.Stderr)
}

func TestStoppedIsNotDead(t *testing.T) {
	t.Parallel()
	const overSSH = "linger 3 -f $NETNS_HOSTFILE $slow_ssh"
	for name, c := range map[string]struct {
		hosts               mpitest.Hosts
		start, signal, whom string
	}{
		"rank and agent":      {three, overSSH, "STOP", `$(cat "$dir/1" "$dir/agent.2")`},
		"mpiexec":             {three, overSSH, "STOP", "$job"},
		"mpiexec under Slurm": {slurm, allocated + "linger 3", "STOP", "$job"},
		"agent under Slurm":   {slurm, allocated + "linger 3", "STOP", `$(<"$dir/agent.2")`},
		// Here no kernel answers for an agent that gets no processor.
		"Ctrl-Z without TCP": {two, "DUNLIN_DEAD_HOST_S=15; linger 2 -f $NETNS_HOSTFILE -launcher fork", "TSTP", "$job"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := script(t, c.hosts, quickly+c.start+"\nkill -"+c.signal+" "+c.whom+"; sleep $((DUNLIN_DEAD_HOST_S + 2)); kill -CONT "+c.whom+`
				sleep 0.5; touch "$dir/stop"; wait $job`)
			assert.Empty(t, result.RequireSuccess(t).Stderr)
		})
	}
}

func TestStuckAgentDoesNotKeepAJobThatIsEnding(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ flags, event, status, report string }{
		"timeout": {"-timeout 15", "", "110", "the job has reached its time limit of 15 s"},
		"crash":   {"-branch-count 1", `kill -KILL $(<"$dir/0")`, "137", "rank 0 .* was killed by .*"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := script(t, three, `linger 3 -f "$NETNS_HOSTFILE" `+c.flags+`; kill -STOP $(<"$dir/agent.2")
				`+c.event+`
				wait $job; echo $?; kill -CONT $(<"$dir/agent.2") 2>/dev/null; await_no_process`)
			assert.Equal(t, c.status+"\n", result.RequireSuccess(t).Stdout)
			assert.Regexp(t, "^(mpiexec: at the time limit.*\n)?mpiexec: "+c.report+"; the agent did not answer on host3, so .*\n$", result.Stderr)
			assert.Equal(t, name == "timeout", strings.Contains(result.Details, "the host has not answered"), result)
		})
	}
}

func TestAgentThatHearsNothingSaysSo(t *testing.T) {
	t.Parallel()
	result := script(t, two, quickly+`linger 1 -host host2 -launcher fork; kill -STOP $job
		await_no_process; kill -CONT $job; wait $job`)
	require.Equal(t, 1, result.Status, result)
	require.Regexp(t, "^mpiexec: lost host2: its agent left after hearing nothing for 8 s.*\n$", result.Stderr)
}

func TestSignalToAnAgentEndsTheJob(t *testing.T) {
	result := script(t, two, `linger 2 -hosts host1,host2; kill $(<"$dir/agent.1"); wait $job; echo $?; await_no_process`)
	require.Equal(t, "143\n", result.RequireSuccess(t).Stdout)
	require.Equal(t, "mpiexec: the job was ended by SIGTERM, sent to the agent on host2\n", result.Stderr)
}

func TestKilledMpiexecLeavesNothing(t *testing.T) {
	script(t, three, `linger 3 -f "$NETNS_HOSTFILE" -branch-count 1; kill -KILL $job; await_no_process
		await '! pgrep -x "ssh|mpiexec" -r R,S,D'`).RequireSuccess(t)
}

func TestHostLostDuringMPIInitEndsTheJob(t *testing.T) {
	t.Parallel()
	hello := mpitest.Compile(t, dunlin, "../launcher/programs/hello.c")
	result := script(t, two, quickly+`"$mpiexec" -hosts host1,host2 $slow_ssh sh -c \
			'[ $PMI_RANK = 0 ] && exec "$0"; touch "$dir/started"; exec sleep 100' "$1" & job=$!
		await '[ -e "$dir/started" ]'
		on-host switch ip link set port2 nomaster; wait $job`, hello)
	require.Equal(t, 1, result.Status, result)
	require.Regexp(t, "^mpiexec: lost host2: no answer", result.Stderr)
}
