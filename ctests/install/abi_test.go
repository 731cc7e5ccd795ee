package install

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStandardABI(t *testing.T) {
	t.Parallel()
	tree := installedTree(t, "tree")
	configured := strings.Fields(run(t, []string{"PKG_CONFIG_PATH=" + tree + "/lib/pkgconfig"}, "pkg-config", "--cflags", "--libs", "mpi_abi"))
	check := func(t *testing.T, program string) {
		require.Contains(t, neededLibraries(t, program), "libmpi_abi.so.1")
		requireRunsOn(t, tree, program)
	}
	for name, build := range map[string][]string{
		"mpicc_abi":  {tree + "/bin/mpicc_abi", "programs/hello.c"},
		"mpicxx_abi": {tree + "/bin/mpicxx_abi", "programs/hello.cpp"},
		"pkg-config": slices.Concat([]string{"cc", "programs/hello.c"}, configured),
	} {
		t.Run(name, func(t *testing.T) {
			program := filepath.Join(t.TempDir(), "hello")
			run(t, nil, append(build, "-Wall", "-Wextra", "-Werror", "-o", program)...)
			check(t, program)
		})
	}
	t.Run("CMake", func(t *testing.T) {
		build, _ := buildWithCMake(t, choice{onPath(tree), []string{"-DWITH=package"}})
		run(t, nil, "cmake", "--build", build, "--target", "hello_abi")
		check(t, build+"/hello_abi")
	})
}
