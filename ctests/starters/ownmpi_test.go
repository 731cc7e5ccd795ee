package starters

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// These tests are about programs that keep their own MPI under Dunlin's mpiexec.

func static(t *testing.T, name string) string {
	return mpitest.Compile(t, mpitest.Plain(), "programs/"+name+".c",
		"-I/usr/include/x86_64-linux-gnu/mpich", "-l:libmpich.a", "-l:libucp.so.0", "-l:libucs.so.0", "-lhwloc", "-lm")
}

// contained returns the command that runs words where Dunlin's libraries are out of sight.
func contained(words ...string) []string {
	return append([]string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs none "$0" && exec "$@"`, mpitest.BuildPath("lib")}, words...)
}

// overTCP lets the vendors' libraries reach other hosts.
var overTCP = []string{"env", "UCX_TLS=self,sm,tcp", "FI_PROVIDER=tcp"}

func ownJob(flags string, words ...string) []string {
	return slices.Concat(overTCP, own.start(flags, words...))
}

func greetingsOf(library string, size int) (lines []string) {
	for _, line := range greetings(size) {
		lines = append(lines, strings.Replace(line, "Dunlin", library, 1))
	}
	return lines
}

func TestMPICHAndIntelMPIRunAsOneJob(t *testing.T) {
	built := func(m mpitest.MPI) func(*testing.T, string) []string {
		return func(t *testing.T, name string) []string {
			return contained(mpitest.Compile(t, m, "programs/"+name+".c"))
		}
	}
	intel := func(settings ...string) func(*testing.T, string) []string {
		settings = append(settings, "I_MPI_ROOT="+mpitest.PeersPath("impi"), "FI_PROVIDER_PATH="+mpitest.PeersPath("impi", "lib"))
		return func(t *testing.T, name string) []string {
			return slices.Concat([]string{"env"}, settings, built(mpitest.IntelMPI())(t, name))
		}
	}
	for name, c := range map[string]struct {
		library string
		command func(t *testing.T, name string) []string
	}{
		"static":               {"MPICH", func(t *testing.T, name string) []string { return []string{static(t, name)} }},
		"MPICH 5":              {"MPICH", built(mpitest.MPICH5())},
		"Intel MPI":            {"Intel(R)", intel()},
		"Intel MPI over PMI-2": {"Intel(R)", intel("I_MPI_PMI_LIBRARY=" + libpmi2)},
	} {
		t.Run(name, func(t *testing.T) {
			for size, flags := range map[int]string{2: own.local, 3: "-hosts host1,host2 -ppn 1 -n 3"} {
				if name == "static" && size > 2 { // Debian's MPICH 4.0 at times hangs in MPI_Finalize over TCP, also under Hydra
					continue
				}
				result := run(t, ownJob(flags, c.command(t, "hello")...)...)
				requireLines(t, greetingsOf(c.library, size), result)
				assert.NotContains(t, result.Stderr, "mpiexec:")
			}
			result := run(t, ownJob(own.local, append(c.command(t, "abort"), "one")...)...)
			assert.Equal(t, 7, result.Status, "%v", result)
			assert.Regexp(t, "mpiexec: rank 1 .* called MPI_Abort", result.Stderr)
		})
	}
}

func TestMPICHPublishesAndSpawns(t *testing.T) {
	names := contained(mpitest.Compile(t, mpitest.MPICH5(), "programs/names.c"))
	requireLines(t, []string{"parent 0 has port#7$", "parent 1 has port#7$", "child 0 has a b=c", "child 1 has a b=c"},
		run(t, ownJob(own.local, slices.Concat(names, names, []string{"a b=c"})...)...))

	result := run(t, ownJob(own.local, append(names, "./missing")...)...)
	assert.Equal(t, 1, result.Status, "%v", result)
	assert.Regexp(t, "has spawned a job that failed: .*cannot run ./missing", result.Stderr)
}

func TestRanksThatCannotJoinAreReported(t *testing.T) {
	lookalike := mpitest.Compile(t, mpitest.Plain(), "programs/lookalike.c")
	// Their last word is a command for the ranks to run, which makes them last long enough to be seen.
	openMPI := []string{"env", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self", "LD_AUDIT=", mpitest.Compile(t, mpitest.OpenMPI4(), "programs/hello.c"), "sleep 0.3"}
	cleared := []string{"env", "-i", "UCX_TLS=self", mpitest.Compile(t, mpitest.MPICH4(), "programs/hello.c"), "sleep 0.3"}
	for cause, command := range map[string][]string{
		"an Open MPI that is linked in statically": own.start(own.local, lookalike),
		"libmpi.so.40":                                  own.start(own.local, openMPI...),
		"a wrapper has cleared PMI_FD":                  own.start("-hosts host2,host3 -n 2", cleared...),
		"rank 0 runs on Dunlin and rank 1 on an MPI of": ownJob("-n 1", mpitest.Program(t, "hello.c"), ":", "-n", "1", static(t, "hello")),
		"whose own MPI takes itself for the rank":       ownJob(own.local, static(t, "hello"), static(t, "hello")),
	} {
		result := run(t, command...)
		assert.Equal(t, 1, result.Status, "%v", result)
		assert.Contains(t, result.Stderr, cause)
	}

	// A script's program may be a helper.
	result := run(t, own.start(own.local, append([]string{"sh", "-c", `"$@"; true`, "sh"}, cleared...)...)...)
	assert.Contains(t, result.RequireSuccess(t).Stderr, "a wrapper has cleared PMI_FD")
}

func TestWhatIsMeantToRunAloneIsQuiet(t *testing.T) {
	installed := filepath.Join(t.TempDir(), "mpiexec.dunlin")
	require.NoError(t, os.Symlink(mpitest.BuildPath("bin", "mpiexec"), installed))
	for _, c := range []struct{ want, command []string }{
		{[]string{"host1", "host1"}, own.start(own.local, "hostname")},
		{nil, own.start("-n 1", mpitest.Compile(t, mpitest.Plain(), "programs/lookalike.c"))},
		{nil, own.start(own.local, "test", "-x", static(t, "hello"))},
		{slices.Repeat(greetingsOf("MPICH", 1), 2), ownJob(own.local+" -genv DUNLIN_ALONE 1", static(t, "hello"))},
		{slices.Repeat(greetingsOf("MPICH", 2), 2), ownJob(own.local+" -stdin none", mpich4.start("-launcher fork -n 2", static(t, "hello"))...)},
		{slices.Repeat(greetingsOf("MPICH", 2), 2), ownJob(own.local, installed, "-n", "2", static(t, "hello"))},
		{append(greetingsOf("MPICH", 2), slices.Repeat(greetings(1), 4)...), ownJob(own.local, static(t, "hello"), mpitest.Program(t, "hello.c"))},
		{append(greetings(2), slices.Repeat(greetings(1), 4)...), own.start(own.local, mpitest.Program(t, "hello.c"), "env -i "+mpitest.Program(t, "hello.c"))},
	} {
		result := run(t, c.command...)
		requireLines(t, c.want, result)
		require.Empty(t, result.Stderr, result)
	}
}
