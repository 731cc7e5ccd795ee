package main

import (
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/api"
	"dunlin/tools/mpitest"
)

// An abi is one of ours, and the vendors that have it.
type abi struct {
	name, header, library string
	vendors               []vendor
}

type vendor struct {
	mpi       mpitest.MPI
	header    string   // "" if it comes without
	libraries []string // the C library first
	modules   string   // the folder of its Fortran modules, if that is not the header's
	// Where a vendor's releases disagree with each other, we can follow only one.
	inC, inFortran []string
	unusable       []string // macros that stop the compiler
}

func debian(names ...string) []string { return under("/usr/lib/x86_64-linux-gnu", names) }

func conda(prefix string, names ...string) []string {
	return under(mpitest.PeersPath(prefix, "lib"), names)
}

func under(folder string, names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

var (
	openMPILibraries = []string{"libmpi.so.40", "libmpi_mpifh.so.40", "libmpi_usempi_ignore_tkr.so.40", "libmpi_usempif08.so.40"}
	// MPI_VERSION differs wherever a vendor implements another edition of the standard.
	openMPIInC = []string{"MPI_VERSION", "MPI_SUBVERSION"}
)

var abis = []abi{
	{"mpich", "include/mpi.h", "libmpi.so.12", []vendor{
		// It is built without this type, and names the null datatype in its place.
		{mpi: mpitest.MPICH4(), header: "mpi.h", libraries: debian("libmpich.so.12", "libmpichfort.so.12"),
			inC: []string{"MPI_INTEGER16", "MPI_VERSION"}, inFortran: []string{"MPI_INTEGER16"}},
		// It casts the same displacement to MPI_Offset.
		{mpi: mpitest.MPICH5(), header: "mpi.h", libraries: conda("mpich5", "libmpi.so.12", "libmpifort.so.12"),
			inC: []string{"MPI_DISPLACEMENT_CURRENT"}},
		{mpi: mpitest.IntelMPI(), libraries: conda("impi", "libmpi.so.12", "libmpifort.so.12")},
	}},
	{"openmpi", "capi/openmpi/include/mpi.h", "libmpi.so.40", []vendor{
		{mpi: mpitest.OpenMPI4(), header: "mpi.h", libraries: debian(openMPILibraries...),
			modules: debian("fortran/gfortran-mod-15/openmpi")[0], inC: openMPIInC,
			unusable: strings.Fields("MPI_LB MPI_UB MPI_COMBINER_HVECTOR_INTEGER MPI_COMBINER_HINDEXED_INTEGER MPI_COMBINER_STRUCT_INTEGER")},
		{mpi: mpitest.OpenMPI5(), header: "mpi.h", libraries: conda("openmpi5", openMPILibraries...), inC: openMPIInC},
	}},
	{"standard", "include/mpi_abi/mpi.h", "libmpi_abi.so.1", []vendor{
		{mpi: mpitest.StandardABI(), header: "mpi_abi.h", libraries: conda("mpich5", "libmpi_abi.so.1"),
			inC: []string{"MPI_DISPLACEMENT_CURRENT"}},
	}},
}

func (a abi) headerPath() string { return filepath.Join(mpitest.ModuleRoot(), a.header) }

func (v vendor) hasFortran() bool { return len(v.libraries) > 1 }

// include asks the vendor's wrapper where its headers are.
func (v vendor) include(t *testing.T) string {
	v.mpi.Require(t)
	shown := mpitest.Run(t, mpitest.Command{Args: []string{v.mpi.Wrappers.C, "-show"}, Env: v.mpi.Env}).RequireSuccess(t)
	match := regexp.MustCompile(`\s-I(\S+)`).FindStringSubmatch(shown.Stdout)
	require.NotNil(t, match, shown)
	return match[1]
}

func eachVendorWithHeaders(t *testing.T, test func(*testing.T, abi, vendor)) {
	for _, a := range abis {
		for _, v := range a.vendors {
			if v.header != "" {
				t.Run(v.mpi.ID, func(t *testing.T) { test(t, a, v) })
			}
		}
	}
}

func read(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestHeadersMatchTheVendors(t *testing.T) {
	eachVendorWithHeaders(t, func(t *testing.T, a abi, v vendor) {
		report, err := compareFiles(a.headerPath(), filepath.Join(v.include(t), v.header), v.unusable...)
		require.NoError(t, err)
		t.Logf("%d names are the same, and it lacks %v", len(report.same), report.lacking)
		require.ElementsMatch(t, v.inC, slices.Collect(maps.Keys(report.different)), report.different)
		require.Subset(t, report.same, []string{
			"MPI_COMM_WORLD", "MPI_DOUBLE", "MPI_IN_PLACE", "MPI_UNWEIGHTED", "MPI_COMBINER_NAMED",
			"MPI_Status", "MPI_User_function", "MPI_Send", "PMPI_Alltoallw",
		})
		require.Greater(t, len(report.same), 700)
	})
}

// fortranValues returns the table's constants that a folder's mpif.h has, and has the compiler work out
// their values there, since some are expressions.
func fortranValues(t *testing.T, folder string, ours map[string]string) map[string]string {
	var text strings.Builder
	for _, path := range mpitest.Sources(t, filepath.Join(folder, "mpif*.h")) {
		text.WriteString(strings.Join(regexp.MustCompile(`(?im)^ +PARAMETER.*`).FindAllString(read(t, path), -1), "\n"))
	}
	source := "implicit none\ninclude 'mpif.h'\n"
	for _, match := range regexp.MustCompile(`(\w+) *=`).FindAllStringSubmatch(strings.ToUpper(text.String()), -1) {
		if _, ok := ours[match[1]]; ok {
			source += fmt.Sprintf("print '(a, 1x, g0)', '%s', %[1]s\n", match[1])
		}
	}
	scratch := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(scratch, "values.f90"), []byte(source+"end\n"), 0o644))
	gfortran := mpitest.RequireProgram(t, "gfortran", "install the Debian package gfortran")
	mpitest.Run(t, mpitest.Command{Args: []string{gfortran, "-I" + folder, "values.f90"}, Dir: scratch}).RequireSuccess(t)
	values := map[string]string{}
	for line := range strings.Lines(mpitest.Run(t, mpitest.Command{Args: []string{filepath.Join(scratch, "a.out")}}).RequireSuccess(t).Stdout) {
		values[strings.Fields(line)[0]] = strings.Fields(line)[1]
	}
	return values
}

func TestFortranConstantsMatchTheVendors(t *testing.T) {
	table, err := api.Load()
	require.NoError(t, err)
	eachVendorWithHeaders(t, func(t *testing.T, a abi, v vendor) {
		if !v.hasFortran() {
			require.Equal(t, api.Standard, a.name)
			return
		}
		ours := map[string]string{}
		for _, set := range table.Sets {
			for _, c := range set.Constants {
				if value := c.Values[a.name]; !value.Unnamed {
					ours["MPI_"+c.Name] = fmt.Sprint(int32(value.Fortran))
				}
			}
		}
		if a.name == abis[0].name { // Dunlin's own mpif.h has more
			for _, name := range strings.Fields("STATUS_SIZE SOURCE TAG ERROR ADDRESS_KIND OFFSET_KIND COUNT_KIND INTEGER_KIND") {
				ours["MPI_"+name] = ""
			}
			ours = fortranValues(t, filepath.Dir(a.headerPath()), ours)
		}
		theirs, different := fortranValues(t, v.include(t), ours), map[string]difference{}
		require.Greater(t, len(theirs), 200)
		for name, value := range theirs {
			if value != ours[name] {
				different[name] = difference{ours[name], value}
			}
		}
		require.ElementsMatch(t, v.inFortran, slices.Collect(maps.Keys(different)), different)
	})
}

// An executable holds a copy of each object that it names, and the loader warns if the size has changed.
func TestVariablesHaveTheVendorsSizes(t *testing.T) {
	eachVendorWithHeaders(t, func(t *testing.T, a abi, v vendor) {
		ours, compared := exports(t, mpitest.BuildPath("lib", a.library)), 0
		for name, theirs := range exports(t, v.libraries[0]) {
			isCommonBlock := strings.HasSuffix(name, "_")
			if symbol, ok := ours[name]; ok && elf.ST_TYPE(theirs.Info) == elf.STT_OBJECT && !isCommonBlock {
				assert.Equal(t, theirs.Size, symbol.Size, name)
				compared++
			}
		}
		require.GreaterOrEqual(t, compared, map[string]int{"mpich": 4, "openmpi": 100}[a.name])
	})
}

func TestHeadersCompileInOldDialects(t *testing.T) {
	for _, folder := range []string{"include", "include/mpi_abi"} {
		for _, compiler := range []string{"cc -x c -std=c89 -Wstrict-prototypes", "c++ -x c++ -std=c++98"} {
			args := strings.Fields(compiler + " -pedantic-errors -Wall -Wextra -Wundef -Werror -fsyntax-only -")
			source := "#include <mpi.h>\n#include <mpi.h>\nint main(void) { return MPI_Barrier(MPI_COMM_WORLD); }\n"
			args = append(args, "-I"+filepath.Join(mpitest.ModuleRoot(), folder))
			mpitest.Run(t, mpitest.Command{Args: args, Stdin: strings.NewReader(source)}).RequireSuccess(t)
		}
	}
}
