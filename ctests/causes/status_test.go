package causes

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/diag"
	"dunlin/tools/mpitest"
)

const waiting = `in MPI_Recv\(count=1, datatype=MPI_INT, source=3, tag=9, comm="grid"\) at [recv]`

// The hosts have process ids and sockets of their own, so no other job shows.
func TestStatus(t *testing.T) {
	t.Parallel()
	c, dir := shell(t, `
		dunlin status 2>$dir/none; echo $? >>$dir/none; dunlin status --json >$dir/none.json 2>&-
		run="mpiexec -hosts host1,host2 -ppn 2 -n 4"
		$run $c hang & hang=$!
		$run $c poll & poll=$!
		DUNLIN_DEADLOCK=off $run $c hang-threads & threads=$!
		mpiexec.mpich -n 4 $c hang & hydra=$!
		aged() { [[ $(dunlin status | grep -c ' [1-9][0-9]*s.* in MPI_Recv') = 4 ]]; }
		await aged
		await "dunlin status $hang | grep -q ' [1-9][0-9]*s .*outside MPI'"
		dunlin status >$dir/all
		dunlin status --json $hang >$dir/json
		on-host host2 dunlin status >$dir/host2
		cp $(command -v dunlin) /run/dunlin
		setpriv --reuid 65534 --regid 65534 --clear-groups /run/dunlin status >$dir/other-user 2>&1
		kill -STOP $(grep -m1 '"pid"' $dir/json | tr -dc 0-9)
		dunlin status $hang >$dir/stopped
		kill $hang $poll $threads $hydra; wait`)
	mpitest.Run(t, mpitest.Hosts{Count: 2}.Command(c)).RequireSuccess(t)
	shows := func(file string, patterns ...string) {
		t.Helper()
		for _, pattern := range patterns {
			require.Regexp(t, withLines(t, pattern, false), mpitest.ReadFile(t, dir, file))
		}
	}
	shows("none", `^dunlin: no job of yours .*\n1\n$`)
	require.JSONEq(t, `{"jobs": []}`, mpitest.ReadFile(t, dir, "none.json"))
	shows("other-user", `^dunlin: no job of yours .*\n$`)
	shows("all",
		`end hang: 4 ranks on 2 hosts, for \S+ under mpiexec \d+\n  RANKS +HOSTS +FOR +DOING\n  0-2 +host1,host2 +\d.* `+waiting+
			`.*\n  3 +host2 +\d\S* +outside MPI, after MPI_Allreduce at [allreduce]`,
		`3 +host2 .*making MPI calls, lately MPI_Iprobe at [poll]`,
		`3 +host2 .*in MPI_Probe\(source=0, tag=77, comm=MPI_COMM_WORLD\) at [thread].*; in MPI_Probe\(source=0, tag=78`,
		`end hang: 4 ranks on this host.*\n.*\n  0-2 +host1 +\d.* `+waiting)
	require.Equal(t, 4, strings.Count(mpitest.ReadFile(t, dir, "all"), "RANKS"))
	require.Equal(t, 3, strings.Count(mpitest.ReadFile(t, dir, "host2"), "2 ranks on this host"))
	shows("stopped", `\n  0 +host1 .* stopped by a signal or a debugger, in MPI_Recv`)

	var answer struct{ Jobs []diag.Job }
	require.NoError(t, json.Unmarshal([]byte(mpitest.ReadFile(t, dir, "json")), &answer))
	require.Len(t, answer.Jobs, 1)
	job := answer.Jobs[0]
	require.Equal(t, []int{0, 1, 2}, job.Groups[0].Ranks)
	require.Equal(t, []any{"host2", diag.InMPI, diag.OutsideMPI}, []any{job.Ranks[2].Host, job.Ranks[2].State, job.Ranks[3].State})
	require.Contains(t, job.Ranks[2].Calls[0].Arguments, diag.Argument{Name: "tag", Value: "9"})
	require.GreaterOrEqual(t, job.Ranks[3].Calls[0].Seconds, 1.0)
}

func TestTimeoutShowsTheStatusFirst(t *testing.T) {
	t.Parallel()
	runAll(t, mpitest.Hosts{Count: 2}, "", []ending{
		ends("mpiexec -timeout 6 -hosts host1,host2 -ppn 2 -n 4 $c hang", 110,
			`\Ampiexec: at the time limit, .*\n  RANKS .*\n  0-2 +host1,host2 .*`+waiting+`.*\n  3 +host2 .*outside MPI.*\n`+
				`mpiexec: the job has reached its time limit of 6 s\n\z`),
	})
}
