package install

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInstalledTreeWorksAfterItIsMoved(t *testing.T) {
	t.Parallel()
	tree := installedTree(t, "moved")
	words := func(line string) []string { return strings.Fields(line) }
	plain := []string{"-I" + tree + "/include", "-L" + tree + "/lib", "-Wl,-rpath," + tree + "/lib", "-lmpi"}
	asked := func(wrapper string, queries ...string) (flags []string) {
		for _, query := range queries {
			flags = append(flags, words(run(t, nil, tree+"/bin/"+wrapper, query))...)
		}
		return flags
	}
	for name, build := range map[string][]string{
		"mpicc":         {tree + "/bin/mpicc", "programs/hello.c"},
		"mpiCC":         {tree + "/bin/mpiCC", "programs/hello.cpp"},
		"mpifort":       {tree + "/bin/mpifort", "programs/hello.f90"},
		"plain C":       append(words("cc programs/hello.c"), plain...),
		"plain Fortran": append(words("gfortran programs/hello.f90"), plain...),
		"showme":        append(words("cc programs/hello.c"), asked("mpicc", "--showme:compile", "--showme:link")...),
		"link-info":     slices.Insert(asked("mpif90", "-link-info"), 1, "programs/hello.f90"),
	} {
		t.Run(name, func(t *testing.T) {
			program := filepath.Join(t.TempDir(), "hello")
			run(t, nil, append(build, "-Wall", "-Wextra", "-Werror", "-o", program)...)
			requireRunsOn(t, tree, program)
		})
	}
}

func TestInstalledManualHasNoBrokenLink(t *testing.T) {
	t.Parallel()
	manual := installedTree(t, "tree") + "/share/doc/dunlin"
	readme, err := os.ReadFile(manual + "/README.md")
	require.NoError(t, err)
	links := regexp.MustCompile(`\]\((docs/[^)#]+)`).FindAllSubmatch(readme, -1)
	require.NotEmpty(t, links)
	for _, link := range links {
		require.FileExists(t, filepath.Join(manual, string(link[1])))
	}
}

func TestMakeSaysWhatItLeftOut(t *testing.T) {
	require.Contains(t, runMake(t, "FC=no-such-compiler"), "Left out mpi.mod")
	require.NotContains(t, runMake(t), "Left out")
}
