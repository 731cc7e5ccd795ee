package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var ourInclude = filepath.Join(mpitest.ModuleRoot(), "include")

// Where MPICH's releases disagree with each other, we can follow only one.
var vendors = []struct {
	mpi            mpitest.MPI
	inC, inFortran []string
}{
	// It is built without this type, and names the null datatype in its place.
	{mpitest.MPICH4(), []string{"MPI_INTEGER16"}, []string{"MPI_INTEGER16"}},
	// It implements a later standard, and casts the same displacement to MPI_Offset.
	{mpitest.MPICH5(), []string{"MPI_DISPLACEMENT_CURRENT", "MPI_VERSION"}, []string{"MPI_VERSION"}},
}

// includeFolder asks an MPI's wrapper where its headers are.
func includeFolder(t *testing.T, m mpitest.MPI) string {
	require.NoError(t, m.Installed())
	shown := mpitest.Run(t, mpitest.Command{Args: []string{m.Wrappers.C, "-show"}, Env: m.Env}).RequireSuccess(t)
	match := regexp.MustCompile(`\s-I(\S+)`).FindStringSubmatch(shown.Stdout)
	require.NotNil(t, match, shown)
	return match[1]
}

func read(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestHeaderMatchesMPICH(t *testing.T) {
	for _, vendor := range vendors {
		t.Run(vendor.mpi.Name, func(t *testing.T) {
			report, err := compareFiles(filepath.Join(ourInclude, "mpi.h"), filepath.Join(includeFolder(t, vendor.mpi), "mpi.h"))
			require.NoError(t, err)
			t.Logf("%d names are the same, and it lacks %v", len(report.same), report.lacking)
			require.ElementsMatch(t, vendor.inC, slices.Collect(maps.Keys(report.different)), report.different)
			require.Subset(t, report.same, []string{
				"MPI_COMM_WORLD", "MPI_IN_PLACE", "MPI_UNWEIGHTED", "MPI_COMBINER_NAMED", "MPI_COMM_DUP_FN",
				"MPI_Comm_c2f", "MPI_Status", "MPI_User_function", "MPI_Send", "PMPI_Alltoallw_c",
			})
			require.Less(t, len(report.lacking), len(report.same)/20)
		})
	}
}

// parameterNames returns the names that a folder's mpif.h gives values to.
func parameterNames(t *testing.T, folder string) (names []string) {
	for _, statement := range regexp.MustCompile(`(?im)^ +PARAMETER.*`).FindAllString(read(t, folder, "mpif.h"), -1) {
		for _, match := range regexp.MustCompile(`(\w+) *=`).FindAllStringSubmatch(statement, -1) {
			names = append(names, strings.ToUpper(match[1]))
		}
	}
	return names
}

// parameterValues has the compiler work the values out, since some are expressions.
func parameterValues(t *testing.T, folder string, names []string) []string {
	source := "implicit none\ninclude 'mpif.h'\n"
	for _, name := range names {
		source += fmt.Sprintf("print '(g0)', %s\n", name)
	}
	scratch := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(scratch, "values.f90"), []byte(source+"end\n"), 0o644))
	gfortran := mpitest.RequireProgram(t, "gfortran", "install the Debian package gfortran")
	mpitest.Run(t, mpitest.Command{Args: []string{gfortran, "-I" + folder, "values.f90"}, Dir: scratch}).RequireSuccess(t)
	values := strings.Fields(mpitest.Run(t, mpitest.Command{Args: []string{filepath.Join(scratch, "a.out")}}).RequireSuccess(t).Stdout)
	require.Len(t, values, len(names))
	return values
}

func TestFortranHeaderMatchesMPICH(t *testing.T) {
	for _, vendor := range vendors {
		t.Run(vendor.mpi.Name, func(t *testing.T) {
			folder := includeFolder(t, vendor.mpi)
			theirNames := parameterNames(t, folder)
			names := slices.DeleteFunc(parameterNames(t, ourInclude), func(name string) bool { return !slices.Contains(theirNames, name) })
			require.Greater(t, len(names), 200)
			ours, theirs := parameterValues(t, ourInclude, names), parameterValues(t, folder, names)
			different := map[string]difference{}
			for i, name := range names {
				if ours[i] != theirs[i] {
					different[name] = difference{ours[i], theirs[i]}
				}
			}
			t.Logf("%d parameters compared", len(names))
			require.ElementsMatch(t, vendor.inFortran, slices.Collect(maps.Keys(different)), different)
		})
	}
}

func TestHeaderCompilesInOldDialects(t *testing.T) {
	for _, compiler := range []string{"cc -x c -std=c89 -Wstrict-prototypes", "c++ -x c++ -std=c++98"} {
		args := strings.Fields(compiler + " -pedantic-errors -Wall -Wextra -Wundef -Werror -fsyntax-only -")
		source := "#include <mpi.h>\n#include <mpi.h>\nint main(void) { return MPI_Barrier(MPI_COMM_WORLD); }\n"
		mpitest.Run(t, mpitest.Command{Args: append(args, "-I"+ourInclude), Stdin: strings.NewReader(source)}).RequireSuccess(t)
	}
}
