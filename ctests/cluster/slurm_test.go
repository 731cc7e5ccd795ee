package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var slurm = mpitest.Hosts{Count: 3, Slurm: true}

// allocated runs the rest of a script inside an allocation of every host, where ssh cannot log in.
const allocated = `[ -n "$SLURM_JOB_ID" ] || exec salloc -Q -N 3 bash -c "$BASH_EXECUTION_STRING" bash "$@"
	: >/run/netns-hosts/ssh/user_key.pub
`

func TestBatchScriptNeedsNoOption(t *testing.T) {
	t.Parallel()
	hello := mpitest.Compile(t, mpitest.MPICH4(), "../launcher/programs/hello.c")
	result := script(t, slurm, `: >/run/netns-hosts/ssh/user_key.pub
		cat >"$dir/script" <<-'END'
		#!/bin/sh
		export SRUN_CPUS_PER_TASK=2 SLURM_LABELIO=1
		"$mpiexec" sh -c 'echo $SLURM_PROCID $SLURM_LOCALID $SLURMD_NODENAME $(hostname) $("$0")' "$1"
		"$mpiexec" -hosts host3 hostname
		touch "$dir/done"
		END
		sbatch -Q -N 2 -w host2,host3 --ntasks-per-node 2 -c 2 -o "$dir/out" "$dir/script" "$1" >/dev/null
		await "[ -e $dir/done ]"; cat "$dir/out"`, hello)
	require.ElementsMatch(t, []string{
		"0 0 host2 host2 Dunlin rank 0 of 4 sum 6 app 0", "1 1 host2 host2 Dunlin rank 1 of 4 sum 6 app 0",
		"2 0 host3 host3 Dunlin rank 2 of 4 sum 6 app 0", "3 1 host3 host3 Dunlin rank 3 of 4 sum 6 app 0", "host3",
	}, mpitest.Lines(result.RequireSuccess(t).Stdout))
}

func TestUnrelatedConnectionsDoNotDisturbTheStart(t *testing.T) {
	t.Parallel()
	// This srun first sends unrelated data to mpiexec's port, and keeps the invitation that it passes on.
	result := script(t, slurm, allocated+`cat >"$dir/srun" <<-'END'
		#!/bin/bash
		exec 7<>/dev/tcp/host1/45000
		head -c 100000 /dev/urandom >/dev/tcp/host1/45000
		echo 'GET / HTTP/1.0' >/dev/tcp/host1/45000
		tee "$dir/invitation" | srun "$@"
		END
		chmod +x "$dir/srun"
		DUNLIN_TCP_PORTS=45000-45001 linger 3 -launcher-exec "$dir/srun"
		read -r _ port secret _ <"$dir/invitation"
		echo "$port ${#secret}" $(cat /proc/[0-9]*/{cmdline,environ} 2>/dev/null | grep -acFf <(echo "$secret")) $(ss -Hltn 'sport = 45000' | wc -l)
		touch "$dir/stop"; wait $job`)
	require.Equal(t, "45000 26 0 0\n", result.RequireSuccess(t).Stdout, "the secret is nowhere to be seen, and the port is closed")
}

func TestFailureOfSrunIsExplained(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{"as it comes": "", "without the nodes' words": `-launcher-exec "$dir/srun"`} {
		t.Run(name, func(t *testing.T) {
			result := script(t, slurm, allocated+`cat >"$dir/srun" <<-'END'
				#!/bin/sh
				srun "$@" 2>&1 | grep --line-buffered ^srun: >&2
				END
				chmod +x "$dir/srun"
				on-host host3 mount -t tmpfs none "$(dirname "$mpiexec")"; "$mpiexec" `+options+` echo started`)
			require.Equal(t, []any{1, ""}, []any{result.Status, result.Stdout}, result)
			require.Regexp(t, "^mpiexec: cannot start by srun: .*host3.*/mpiexec: [Nn]o such file.*\n$", result.Stderr)
		})
	}
}

func TestKilledMpiexecLeavesNoStep(t *testing.T) {
	t.Parallel()
	script(t, slurm, allocated+`linger 3; kill -KILL $job; await_no_process; await '[ -z "$(squeue -hs)" ]'`).RequireSuccess(t)
}

// With proctrack/cgroup or pgid, scancel --signal reaches only a step's tasks, which are the agents.
func TestAgentPassesOnSlurmsSignals(t *testing.T) {
	t.Parallel()
	result := script(t, slurm, allocated+`"$mpiexec" -hosts host2,HOST2.example.org sh -c 'for s in USR1 USR2; do trap "echo $s" $s; done
			echo $PPID >"$dir/agent.$PMI_RANK"; until [ -e "$dir/stop" ]; do sleep 0.1; done' >"$dir/out" & job=$!
		await "[ -s $dir/agent.0 -a -s $dir/agent.1 ]"
		for s in USR1 USR2; do kill -$s $(<"$dir/agent.0"); await '[ $(grep -c $s "$dir/out") = 2 ]'; done
		touch "$dir/stop"; wait $job; cat "$dir/out"`)
	require.Equal(t, "USR1\nUSR1\nUSR2\nUSR2\n", result.RequireSuccess(t).Stdout)
}

func TestSrunCannotBeAnotherUser(t *testing.T) {
	t.Parallel()
	result := script(t, slurm, allocated+`"$mpiexec" -host nobody@host2 echo started`)
	require.Equal(t, []any{1, ""}, []any{result.Status, result.Stdout}, result)
	require.Contains(t, result.Stderr, "srun cannot start ranks as nobody@host2")
}
