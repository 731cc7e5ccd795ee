package install

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// gfortran12 is Debian's. It cannot read the modules of gfortran 15, though 15 reads its.
const gfortran12 = "/usr/bin/gfortran"

func gfortran15(t *testing.T) string {
	t.Helper()
	return mpitest.RequireProgram(t, mpitest.PeersPath("gfortran15", "bin", "x86_64-conda-linux-gnu-gfortran"),
		"install conda-forge's gfortran_impl_linux-64 15 into $DUNLIN_PEERS/gfortran15 (`make test` does)")
}

// treeByGfortran15 returns an installed tree whose modules gfortran 12 cannot read.
func treeByGfortran15(t *testing.T) string {
	t.Helper()
	tree := installedTree(t, "tree")
	modules, _ := filepath.Glob(tree + "/include/*.mod")
	runMake(t, append(modules, "--always-make", "BUILD="+tree, "FC="+gfortran15(t), tree+"/share/dunlin/fortran/built-by")...)

	plain := mpitest.Command{Args: []string{gfortran12, "-fsyntax-only", "-I" + tree + "/include", "programs/hello.f90"}}
	require.Contains(t, mpitest.Run(t, plain).Stderr, "different version of GNU Fortran")
	return tree
}

func TestOtherGfortranInParallelFromAReadOnlyTree(t *testing.T) {
	t.Parallel()
	mpitest.Root.Check(t)
	tree, home, build := treeByGfortran15(t), t.TempDir(), t.TempDir()
	const script = `mount --bind -o ro "$0" "$0" && seq 6 | xargs -P 6 -I N "$0/bin/mpifort" programs/hello.f90 -o "$1/helloN"`
	result := mpitest.Run(t, mpitest.Command{
		Args: []string{"unshare", "--mount", "sh", "-c", script, tree, build},
		Env:  []string{"HOME=" + home, "XDG_CACHE_HOME="},
	})
	require.Empty(t, result.RequireSuccess(t).Stderr)
	requireRunsOn(t, tree, build+"/hello6")

	cached, _ := filepath.Glob(home + "/.cache/dunlin/modules/*/*")
	installed, _ := filepath.Glob(tree + "/include/*.mod")
	require.Len(t, cached, len(installed))
}

func TestOnlyAnotherGfortranUsesTheCache(t *testing.T) {
	t.Parallel()
	cache, program := t.TempDir(), filepath.Join(t.TempDir(), "hello")
	cachedAfter := func(flags ...string) []string {
		run(t, []string{"XDG_CACHE_HOME=" + cache}, append([]string{mpitest.BuildPath("bin", "mpifort"), "programs/hello.f90", "-o", program}, flags...)...)
		requireRunsOn(t, mpitest.BuildPath(), program)
		cached, _ := filepath.Glob(cache + "/dunlin/modules/*")
		return cached
	}
	require.Empty(t, cachedAfter())
	require.Len(t, cachedAfter("-fc="+gfortran15(t)), 1)
}

func TestOtherGfortranThroughBuildSystems(t *testing.T) {
	t.Parallel()
	tree := treeByGfortran15(t)
	// The wrapper's own choice is then not the build system's.
	require.NoError(t, os.Symlink(gfortran15(t), tree+"/bin/gfortran"))
	env := append(onPath(tree), "XDG_CACHE_HOME="+t.TempDir())
	for name, with := range map[string]string{"FindMPI": "", "Dunlin's own package": "package"} {
		t.Run(name, func(t *testing.T) {
			build, _ := buildWithCMake(t, choice{env, []string{"-DCMAKE_Fortran_COMPILER=" + gfortran12, "-DWITH=" + with}})
			requireAllRunOn(t, tree, build)
		})
	}
	t.Run("Meson", func(t *testing.T) {
		requireAllRunOn(t, tree, buildWithMeson(t, newMeson(t), choice{env: append(env, "FC="+gfortran12)}))
	})
}
