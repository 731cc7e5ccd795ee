// Package collectives tests collective operations on real hosts that hold unequal or interleaved ranks.
package collectives

import (
	"cmp"
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var threeHosts = mpitest.Hosts{Count: 3}

const ranks = 7

var layouts = map[string]struct {
	flags []string
	hosts string // of the ranks
}{
	"uneven": {[]string{"-hosts", "host1:2,host2:4,host3:1"}, "host1 host1 host2 host2 host2 host2 host3"},
	"cyclic": {[]string{"-hosts", threeHosts.List(), "-ppn", "1"}, "host1 host2 host3 host1 host2 host3 host1"},
}

func job(flags []string, program string) mpitest.Command {
	return mpitest.Dunlin().Job(ranks, append(slices.Clone(flags), program)...)
}

func TestReductionsGiveTheSameBits(t *testing.T) {
	program := mpitest.Compile(t, mpitest.Dunlin(), "programs/same_bits.c")
	digests := map[string]string{}
	for name, layout := range layouts {
		// The layout alone decides, whatever carries the messages.
		for _, setting := range []string{"DUNLIN_CHECK=0", "DUNLIN_CHECK=1", "DUNLIN_FABRICS=tcp"} {
			result := threeHosts.Run(t, job(layout.flags, program).WithEnv(setting))
			result.RequireSuccess(t)
			lines := strings.SplitN(result.Stdout, "\n", 3)
			require.Len(t, lines, 3, result)
			result.Stdout = lines[2]
			mpitest.RequirePassed(t, result.Result, mpitest.Dunlin(), ranks)
			assert.Equal(t, layout.hosts, strings.TrimSpace(lines[0]))
			digests[name] = cmp.Or(digests[name], lines[1])
			assert.Equal(t, digests[name], lines[1], "%s with %s", name, setting)
		}
	}
	assert.NotEqual(t, digests["uneven"], digests["cyclic"], "the numbers do not show the order of a sum")
}

func TestDataCrossesOnceForEachHost(t *testing.T) {
	const bytes, headers = 4 << 20, 0.1
	program := mpitest.Compile(t, mpitest.Dunlin(), "programs/crossing.c")
	result := threeHosts.Run(t, job([]string{"-hosts", "host1,host2", "-ppn", "1"}, program))
	mpitest.RequirePassed(t, result.Result, mpitest.Dunlin(), ranks)
	// The broadcast, and as much for the two halves of the allreduce.
	assert.InEpsilon(t, 2*bytes, result.Received["host2"], headers)
	assert.InEpsilon(t, bytes, result.Sent["host2"], headers)
}

var everyProgram = flag.Bool("every-program", false, "run all standard programs about collectives, which takes minutes")

func TestStandardPrograms(t *testing.T) {
	patterns := []string{"../standard/coll_user_ops.c"}
	if *everyProgram {
		patterns = []string{"../standard/coll_*.c", "../standard/*comm.c"}
	}
	for _, source := range mpitest.Sources(t, patterns...) {
		program := mpitest.Compile(t, mpitest.Dunlin(), source, "-pthread")
		for name, layout := range layouts {
			t.Run(filepath.Base(source)+"-"+name, func(t *testing.T) {
				result := threeHosts.Run(t, job(layout.flags, program))
				mpitest.RequirePassed(t, result.Result, mpitest.Dunlin(), ranks)
			})
		}
	}
}
