// Package install tests the installed tree, and the ways to build against it.
package install

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestMain(m *testing.M) {
	// What `make test` or the user's shell has set must not choose the MPI or the compilers.
	for _, name := range []string{
		"MAKEFLAGS", "PREFIX", "CC", "CXX", "FC", "MPI_HOME", "I_MPI_ROOT", "MPICC", "MPICXX", "MPIFC", "MPIF77", "MPIF90",
		"PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "LD_LIBRARY_PATH",
	} {
		os.Unsetenv(name)
	}
	m.Run()
}

func runIn(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	return mpitest.Run(t, mpitest.Command{Args: args, Env: env, Dir: dir, Timeout: 10 * time.Minute}).RequireSuccess(t).Stdout
}

func run(t *testing.T, env []string, args ...string) string {
	t.Helper()
	return runIn(t, "", env, args...)
}

func runMake(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, nil, append([]string{"make", "-s", "-C", mpitest.ModuleRoot(), "BUILD=" + mpitest.BuildPath()}, args...)...)
}

// installedTree returns a tree that was installed in one place and moved to a folder of this name.
func installedTree(t *testing.T, name string) string {
	t.Helper()
	folder := t.TempDir()
	first, tree := filepath.Join(folder, "first place"), filepath.Join(folder, name)
	runMake(t, "install", "PREFIX="+first)
	require.NoError(t, os.Rename(first, tree))
	return tree
}

func onPath(tree string) []string { return []string{"PATH=" + tree + "/bin:" + os.Getenv("PATH")} }

// requireOtherMPIs makes sure that a build system has other MPIs to choose.
func requireOtherMPIs(t *testing.T) {
	t.Helper()
	mpitest.OpenMPI4().Require(t)
	mpitest.MPICH4().Require(t)
	run(t, nil, "pkg-config", "--exists", "ompi-c", "mpich")
}

// requireRunsOn checks that a hello program is linked to the tree's library, and runs there. It
// also runs alone, because mpiexec would swap Dunlin into a program built with any MPI.
func requireRunsOn(t *testing.T, tree, program string) {
	t.Helper()
	require.Equal(t, []string{tree + "/lib"}, mpiLibraryDirs(t, program), program)
	require.Regexp(t, `^1 ranks of (Dunlin|/.*/libmpi)`, run(t, nil, program))
	require.Regexp(t, `^3 ranks of (Dunlin|/.*/libmpi)`, run(t, nil, tree+"/bin/mpiexec", "-n", "3", program))
}

var libraryLine = regexp.MustCompile(`(?m)^\s*libmpi\S* => (.*?)(?: \(0x\w+\))?$`)

func mpiLibraryDirs(t *testing.T, program string) (dirs []string) {
	t.Helper()
	for _, match := range libraryLine.FindAllStringSubmatch(run(t, nil, "ldd", program), -1) {
		dirs = append(dirs, filepath.Dir(match[1]))
	}
	return slices.Compact(dirs)
}

// requireAllRunOn checks the three programs that each build system makes in its build folder.
func requireAllRunOn(t *testing.T, tree, build string) {
	t.Helper()
	for _, name := range []string{"hello_c", "hello_cxx", "hello_fortran"} {
		requireRunsOn(t, tree, filepath.Join(build, name))
	}
}
