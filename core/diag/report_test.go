package diag

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOOMUnderCgroupVersion2(t *testing.T) {
	const step = "sys/fs/cgroup/job/step/"
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	files := fstest.MapFS{
		step + "memory.events": file("oom 3\noom_kill 1\n"), step + "memory.max": file("max\n"),
		"sys/fs/cgroup/job/memory.max": file("1048576\n"), "proc/vmstat": file("oom_kill 5\n"),
	}
	w := watchOOM(files, parseGroups("0::/job/step\n"))
	files["proc/vmstat"] = file("oom_kill 6\n")
	require.False(t, w.Check().Seen, "the victim was another job's")

	files[step+"memory.events"] = file("oom 4\noom_kill 2\n")
	require.Equal(t, OOM{Seen: true, Group: "/job/step", Limit: 1 << 20}, w.Check())
	w.Forget(time.Now().Add(70 * time.Second))
	require.True(t, w.Check().Seen)
	w.Forget(time.Now().Add(140 * time.Second))
	require.False(t, w.Check().Seen)
}

func FuzzCgroups(f *testing.F) {
	f.Add("4:cpu,memory:/a/../..\n0::/\n", "oom_kill 1")
	f.Fuzz(func(t *testing.T, groups, counts string) {
		files := fstest.MapFS{"sys/fs/cgroup/memory.events": {Data: []byte(counts)}}
		require.False(t, watchOOM(files, parseGroups(groups)).Check().Seen)
	})
}

func requireOneScreen(t *testing.T, text string) {
	t.Helper()
	require.LessOrEqual(t, strings.Count(text, "\n"), 24, text)
	for line := range strings.Lines(text) {
		require.Less(t, len(line), 320, text)
	}
}

func TestReportOnManyRanks(t *testing.T) {
	var fates []RankSummary
	for rank := range 256 {
		f := RankSummary{Rank: rank, Host: fmt.Sprint("node", rank%32), Inside: fmt.Sprint("MPI_", rank%14), Stack: uint64(1+rank%2) << 20}
		if rank%2 == 0 {
			f.Kind = "stack overflow"
		}
		fates = append(fates, f)
	}
	var details Details
	details.AddOthers(fates)
	details.AddLimits(Limit{Soft: 1 << 20}, fates)
	requireOneScreen(t, details.String())
	require.Equal(t, "ranks 0,2,4,...,254 (128 in all) (stack overflow)", details.Also)
	require.Equal(t, "it is 2048 KiB for ranks 1,3,5,...,255 (128 in all) on node1 and 15 more", details.Limits)
}

func jobOf(ranks int, site func(rank int) string) (job Job) {
	for rank := range ranks {
		args := []Argument{{Name: "buf", Value: fmt.Sprint(rank), Address: true}, {Name: "source", Value: fmt.Sprint(rank + 1)}, {Name: "tag", Value: "7"}}
		job.Ranks = append(job.Ranks, Rank{Rank: rank, Host: fmt.Sprint("node", rank/8), State: InMPI,
			Calls: []Call{{Function: "MPI_Recv", Arguments: args, Site: site(rank), Inside: true, Seconds: float64(1 + rank)}}})
	}
	job.Arrange()
	return job
}

func TestStatusOfManyRanks(t *testing.T) {
	ring := jobOf(256, func(int) string { return "ring.c:9" })
	require.Regexp(t, `\n  0-255 +node0 and 31 more +1s to 4m16s +in MPI_Recv\(source=\*, tag=7\) at ring.c:9\n$`, ring.Table())

	scattered := jobOf(256, func(rank int) string { return fmt.Sprint("line ", rank/5) })
	requireOneScreen(t, scattered.Table())
	require.Regexp(t, `\n  255 .*source=256.*\n  and 32 more groups`, scattered.Table())
}
