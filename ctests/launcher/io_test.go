package launcher

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestStdinReachesRankZeroIntact(t *testing.T) {
	data := make([]byte, 40<<20)
	_, _ = rand.Read(data)
	job := dunlin.Job(2, "-l", "sha256sum")
	job.Stdin = bytes.NewReader(data)
	requireLines(t, []string{
		fmt.Sprintf("[0] %x  -", sha256.Sum256(data)), fmt.Sprintf("[1] %x  -", sha256.Sum256(nil)),
	}, mpitest.Run(t, job))
}

func TestUnreadStdinIsLeftForTheCaller(t *testing.T) {
	script := `printf 'a\nb\n' | while read -r word; do "$mpiexec" -n 1 echo "$word"; done`
	requireLines(t, []string{"a", "b"}, mpitest.Run(t, shell(script)))
}

func TestLinesDoNotInterleave(t *testing.T) {
	for _, width := range []int{70, 20000} {
		counts := map[string]int{}
		for _, line := range mpitest.Lines(run(t, 4, mpitest.Program(t, "lines.c"), "300", fmt.Sprint(width)).RequireSuccess(t).Stdout) {
			counts[line]++
		}
		require.Equal(t, 4, len(counts), "kinds of line at width %d", width)
		for _, letter := range "abcd" {
			assert.Equal(t, 300, counts[strings.Repeat(string(letter), width)])
		}
	}
}

func TestFlushedPromptShows(t *testing.T) {
	job := start(t, dunlin.Job(2, mpitest.Program(t, "prompt.c")))
	job.expect(`number\? `)
	job.send("21\n")
	status, output := job.wait()
	require.Zero(t, status)
	require.Equal(t, "doubled 42\n", output)
}

func TestStreamsStayApart(t *testing.T) {
	result := run(t, 1, "sh", "-c", "printf out; printf err >&2").RequireSuccess(t)
	require.Equal(t, []string{"out", "err"}, []string{result.Stdout, result.Stderr})
}

func TestOutputOfAWrappersFilterIsDelivered(t *testing.T) {
	requireLines(t, []string{"late"}, run(t, 1, wrapped(`exec > >(sleep 0.1; cat); echo late`)...))
}

func TestClosedReaderEndsTheJobQuietly(t *testing.T) {
	result := mpitest.Run(t, shell(`set -o pipefail; "$mpiexec" -n 2 yes | head -n 1`))
	require.Equal(t, []any{141, "y\n", ""}, []any{result.Status, result.Stdout, result.Stderr})
}

func TestClosedDescriptorsAreHarmless(t *testing.T) {
	mpitest.Run(t, shell(`"$mpiexec" -n 2 "$1" <&- >&- 2>&-`, mpitest.Program(t, "hello.c"))).RequireSuccess(t)
}

func TestLostOutputIsAFailure(t *testing.T) {
	result := mpitest.Run(t, shell(`"$mpiexec" -n 2 echo results >/dev/full`))
	require.Equal(t, 1, result.Status)
	require.Contains(t, result.Stderr, "output was lost: no space left")
}
