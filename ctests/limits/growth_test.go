package limits

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestHundredThousandRequests(t *testing.T) {
	t.Log(requirePasses(t, job(t, 2, "many_requests.c")).Stdout)
}

// 32 ranks have as much in rings as 128, each ring being four times the size, and send as much.
func TestMemoryAfterAnAlltoall(t *testing.T) {
	ranks := 32
	if mpitest.Thorough() {
		ranks = 128
	}
	require.Less(t, measure(t, job(t, ranks, "alltoall.c"), "MB"), 40.0)
}

func TestSteadyTrafficAllocatesNothing(t *testing.T) {
	for _, fabric := range []string{"shm", "tcp"} {
		t.Run(fabric, func(t *testing.T) {
			result := requirePasses(t, job(t, 3, "steady.c", fmt.Sprint(fabric, "_bytes_sent")).WithEnv("DUNLIN_FABRICS="+fabric))
			require.NotContains(t, result.Stdout, "allocates")
		})
	}
}

// Instructions, because caches and page faults alone make the time up to 27 times as long.
// Growing tables and garbage make the ratio 2 or so, and a search through all the objects 60 or more.
func TestAnObjectCostsTheSameAmongMany(t *testing.T) {
	const kinds = 12
	counts := instructions(t, "many_objects.c")
	require.Len(t, counts, 2*kinds)
	for label, few := range counts {
		if kind, ok := strings.CutPrefix(label, "1000 "); ok {
			many := counts["100000 "+kind]
			ratio := many / few / 100
			t.Logf("%s: %.2f", kind, ratio)
			assert.Greater(t, many, 100*100_000.0, "%s: no call takes so few instructions", kind)
			assert.Less(t, ratio, 6.0, kind)
		}
	}
}

// instructions runs one rank under callgrind, and returns the main thread's least count for each label.
func instructions(t *testing.T, source string) map[string]float64 {
	t.Helper()
	counted := dunlin.Job(1, append(mpitest.Valgrind(t), "--tool=callgrind", "--separate-threads=yes",
		"--combine-dumps=yes", "--callgrind-out-file=counts", mpitest.Compile(t, dunlin, "programs/"+source))...)
	counted.Dir, counted.Timeout = t.TempDir(), 10*time.Minute
	requirePasses(t, counted)
	dumps, err := os.ReadFile(filepath.Join(counted.Dir, "counts"))
	require.NoError(t, err)
	counts := map[string]float64{}
	for _, match := range regexp.MustCompile(`(?s)Client Request: ([^\n]+).*?\ntotals: (\d+)`).FindAllSubmatch(dumps, -1) {
		label := string(match[1])
		count, err := strconv.ParseFloat(string(match[2]), 64)
		require.NoError(t, err)
		counts[label] = min(count, cmp.Or(counts[label], count))
	}
	return counts
}
