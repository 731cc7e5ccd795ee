// Package cluster tests jobs on several hosts: how they are reached, and what happens when they are not.
// The promises that hold on one host too are tested across hosts by ctests/launcher.
package cluster

import (
	"testing"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

// prelude gives scripts a job that they can watch. `linger N OPTION...` starts N ranks in the background and waits
// for them; rank R writes its pid to $dir/R and its parent's to $dir/agent.R, and runs until $dir/stop exists.
const prelude = `
await() { until eval "$1"; do sleep 0.05; done; }
linger() {
	"$mpiexec" -n "$@" sh -c 'echo $PPID >"$dir/agent.$PMI_RANK"; echo $$ >"$dir/$PMI_RANK"
		until [ -e "$dir/stop" ]; do sleep 0.2; done' &
	job=$! ranks=$(seq 0 $(($1 - 1)))
	for rank in $ranks; do await "[ -s $dir/$rank ]"; done
}
gone() { [[ ! -e /proc/$1 || $(cat /proc/$1/stat 2>&1) == *') Z '* ]]; }
await_no_process() { for file in "$dir"/[0-9]* "$dir"/agent.*; do await "gone $(<"$file")"; done; }
`

// script runs on host1, with $mpiexec for the launcher, $dir for an empty folder and args as $1 and so on.
func script(t *testing.T, hosts mpitest.Hosts, text string, args ...string) mpitest.HostsResult {
	t.Helper()
	command := mpitest.Command{Args: append([]string{"bash", "-c", prelude + text, "bash"}, args...)}
	return hosts.Run(t, command.WithEnv("mpiexec="+dunlin.Launcher[0], "dir="+t.TempDir()))
}

var two, three, four = mpitest.Hosts{Count: 2}, mpitest.Hosts{Count: 3}, mpitest.Hosts{Count: 4}
