package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// loadModule returns the environment that `module load dunlin` leaves.
func loadModule(t *testing.T, moduleFolder string) []string {
	t.Helper()
	mpitest.RequireProgram(t, "modulecmd", "install the Debian package environment-modules")
	const script = `. /usr/share/modules/init/bash && module use "$0" && module load dunlin && env -0`
	return strings.Split(strings.TrimSuffix(run(t, nil, "bash", "-c", script, moduleFolder), "\x00"), "\x00")
}

func wrapperVariables(tree string) []string {
	return []string{"MPICC=" + tree + "/bin/mpicc", "MPICXX=" + tree + "/bin/mpicxx", "MPIFC=" + tree + "/bin/mpifort"}
}

// A choice is one way in which a user selects an MPI.
type choice struct{ env, args []string }

func tryEach(t *testing.T, choices map[string]choice, try func(t *testing.T, c choice)) {
	requireOtherMPIs(t)
	for name, c := range choices {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			try(t, c)
		})
	}
}

// buildWithCMake builds the hello programs, and returns their folder and the launcher that CMake found.
func buildWithCMake(t *testing.T, c choice) (build, mpiexec string) {
	t.Helper()
	build = t.TempDir()
	run(t, c.env, append([]string{"cmake", "-S", "programs", "-B", build}, c.args...)...)
	run(t, c.env, "cmake", "--build", build)
	found := mpitest.ReadFile(t, build+"/mpiexec.txt")
	return build, found
}

func buildWithMeson(t *testing.T, meson string, c choice) string {
	t.Helper()
	build := t.TempDir()
	run(t, c.env, meson, "setup", build, "programs")
	run(t, c.env, "ninja", "-C", build)
	return build
}

func TestCMake(t *testing.T) {
	t.Parallel()
	tree := installedTree(t, "two words")
	tryEach(t, map[string]choice{
		"PATH":     {env: onPath(tree)},
		"MPI_HOME": {env: []string{"MPI_HOME=" + tree}},
		"module":   {env: loadModule(t, tree+"/share/modulefiles")},
		"wrappers named": {args: []string{
			"-DMPI_C_COMPILER=" + tree + "/bin/mpicc", "-DMPI_CXX_COMPILER=" + tree + "/bin/mpicxx",
			"-DMPI_Fortran_COMPILER=" + tree + "/bin/mpifort", "-DMPIEXEC_EXECUTABLE=" + tree + "/bin/mpiexec",
		}},
		"wrappers as compilers": {env: append(onPath(tree), "CC=mpicc", "CXX=mpicxx", "FC=mpifort")},
		"Dunlin's own package":  {args: []string{"-DWITH=package", "-DCMAKE_PREFIX_PATH=" + tree}},
	}, func(t *testing.T, c choice) {
		build, mpiexec := buildWithCMake(t, c)
		require.Equal(t, tree+"/bin/mpiexec", mpiexec)
		requireAllRunOn(t, tree, build)
	})
}

// Debian's Meson takes Open MPI's pkg-config files before it looks at PATH or MPICC.
func TestOldMeson(t *testing.T) {
	t.Parallel()
	tree := installedTree(t, "tree")
	tryEach(t, map[string]choice{
		"PKG_CONFIG_PATH": {env: []string{"PKG_CONFIG_PATH=" + tree + "/lib/pkgconfig"}},
		"module":          {env: loadModule(t, tree+"/share/modulefiles")},
	}, func(t *testing.T, c choice) {
		requireAllRunOn(t, tree, buildWithMeson(t, "/usr/bin/meson", c))
	})
}

func TestNewMeson(t *testing.T) {
	t.Parallel()
	tree := installedTree(t, "two words")
	tryEach(t, map[string]choice{
		"PATH":  {env: onPath(tree)},
		"MPICC": {env: wrapperVariables(tree)},
	}, func(t *testing.T, c choice) {
		requireAllRunOn(t, tree, buildWithMeson(t, newMeson(t), c))
	})
}

func newMeson(t *testing.T) string {
	t.Helper()
	return mpitest.RequireProgram(t, mpitest.PeersPath("meson", "bin", "meson"),
		"install conda-forge's meson into $DUNLIN_PEERS/meson (`make test` does)")
}

func TestAutoconf(t *testing.T) {
	t.Parallel()
	require.FileExists(t, "/usr/share/aclocal/ax_prog_fc_mpi.m4", "install the Debian package autoconf-archive")
	tree, source := installedTree(t, "tree"), t.TempDir()
	require.NoError(t, os.CopyFS(source, os.DirFS("programs")))
	runIn(t, source, nil, "autoreconf", "--install")
	tryEach(t, map[string]choice{
		"PATH":   {env: onPath(tree)},
		"MPICC":  {env: wrapperVariables(tree)},
		"module": {env: loadModule(t, tree+"/share/modulefiles")},
	}, func(t *testing.T, c choice) {
		build := t.TempDir()
		runIn(t, build, c.env, source+"/configure")
		runIn(t, build, c.env, "make")
		requireAllRunOn(t, tree, build)
	})
}

func TestPkgConfig(t *testing.T) {
	t.Parallel()
	requireOtherMPIs(t)
	tree := installedTree(t, "tree")
	env := []string{"PKG_CONFIG_PATH=" + tree + "/lib/pkgconfig"}
	c, cxx, fortran := []string{"cc", "programs/hello.c"}, []string{"c++", "programs/hello.cpp"}, []string{"gfortran", "programs/hello.f90"}
	for name, build := range map[string][]string{
		"dunlin": c, "mpi": c, "mpi-c": c, "mpi-cxx": cxx, "mpi-fort": fortran, "mpich >= 3": fortran, "ompi": c,
	} {
		program := filepath.Join(t.TempDir(), "hello")
		flags := strings.Fields(run(t, env, "pkg-config", "--cflags", "--libs", name))
		run(t, nil, slices.Concat(build, flags, []string{"-o", program})...)
		requireRunsOn(t, tree, program)
	}
}

func TestModuleLinkedIntoASitesFolderLoadsAndUnloads(t *testing.T) {
	t.Parallel()
	tree, site := installedTree(t, "two words"), t.TempDir()
	files, _ := filepath.Glob(tree + "/share/modulefiles/dunlin/*")
	require.Len(t, files, 1)
	require.NoError(t, os.Symlink(files[0], site+"/dunlin"))
	const script = `. /usr/share/modules/init/bash; set -e; module use "$0"; before=$PATH
		module load dunlin; command -v mpiexec; module help dunlin 2>&1 | grep -o '/.*/share/doc/dunlin'
		module unload dunlin; [[ $PATH == "$before" && ! -v MPICC && ! -v LD_LIBRARY_PATH ]]`
	require.Equal(t, tree+"/bin/mpiexec\n"+tree+"/share/doc/dunlin\n", run(t, nil, "bash", "-c", script, site))
}
