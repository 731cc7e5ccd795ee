// Package install tests the installed tree, and the ways to build against it.
package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func run(t *testing.T, env []string, args ...string) string {
	t.Helper()
	return mpitest.Run(t, mpitest.Command{Args: args, Env: env, Timeout: 10 * time.Minute}).RequireSuccess(t).Stdout
}

func runMake(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, []string{"MAKEFLAGS="}, append([]string{"make", "-s", "-C", mpitest.ModuleRoot(), "BUILD=" + mpitest.BuildPath()}, args...)...)
}

func TestInstalledTreeWorksAfterItIsMoved(t *testing.T) {
	folder := t.TempDir()
	tree, program := filepath.Join(folder, "moved"), filepath.Join(folder, "hello")
	runMake(t, "install", "PREFIX="+filepath.Join(folder, "first place"))
	require.NoError(t, os.Rename(filepath.Join(folder, "first place"), tree))

	plain := []string{"-I" + tree + "/include", "-L" + tree + "/lib", "-Wl,-rpath," + tree + "/lib", "-lmpi"}
	configured := strings.Fields(run(t, []string{"PKG_CONFIG_PATH=" + tree + "/lib/pkgconfig"}, "pkg-config", "--cflags", "--libs", "dunlin"))
	for name, build := range map[string][]string{
		"mpicc":         {tree + "/bin/mpicc", "programs/hello.c"},
		"mpifort":       {tree + "/bin/mpifort", "programs/hello.f90"},
		"plain C":       append([]string{"cc", "programs/hello.c"}, plain...),
		"plain Fortran": append([]string{"gfortran", "programs/hello.f90"}, plain...),
		"pkg-config":    append([]string{"cc", "programs/hello.c"}, configured...),
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nil, append(build, "-Wall", "-Wextra", "-Werror", "-o", program)...)
			library := tree + "/lib/"
			if strings.HasSuffix(build[1], ".f90") {
				library = "Dunlin"
			}
			require.Contains(t, run(t, nil, program), "1 ranks of "+library)
			require.Contains(t, run(t, nil, tree+"/bin/mpirun", "-np", "3", program), "3 ranks of "+library)
		})
	}
}

func TestCMakeBuildsAndInstalls(t *testing.T) {
	folder := t.TempDir()
	env := []string{"MAKEFLAGS="}
	run(t, env, "cmake", "-S", mpitest.ModuleRoot(), "-B", folder+"/dunlin", "-DCMAKE_INSTALL_PREFIX="+folder+"/prefix")
	run(t, env, "cmake", "--build", folder+"/dunlin", "--target", "install")
	run(t, env, "cmake", "-S", "programs", "-B", folder+"/hello", "-DCMAKE_PREFIX_PATH="+folder+"/prefix")
	run(t, env, "cmake", "--build", folder+"/hello")
	require.Contains(t, run(t, nil, folder+"/prefix/bin/mpiexec", "-n", "2", folder+"/hello/hello"), "2 ranks of "+folder+"/prefix/lib/")
}

func TestMakeSaysWhatItLeftOut(t *testing.T) {
	require.Contains(t, runMake(t, "FC=no-such-compiler"), "Left out mpi.mod")
	require.NotContains(t, runMake(t), "Left out")
}
