// Package swap tests that programs built against other MPIs run on Dunlin.
package swap

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

const (
	ranks  = 3
	python = "/usr/bin/python3"
	rpath  = "-Wl,--disable-new-dtags"
)

var (
	dunlin  = mpitest.Dunlin()
	vendors = append(mpitest.Peers(), mpitest.StandardABI())
)

// A way swaps Dunlin into a command that was built for a vendor.
type way func(vendor mpitest.MPI, words ...string) mpitest.Command

func byMpiexec(_ mpitest.MPI, words ...string) mpitest.Command { return dunlin.Job(ranks, words...) }

// Hydra stands for any other launcher here.
func byExec(_ mpitest.MPI, words ...string) mpitest.Command {
	return mpitest.MPICH5().Job(ranks, slices.Concat([]string{mpitest.BuildPath("bin", "dunlin"), "exec"}, words)...)
}

func byPreload(vendor mpitest.MPI, words ...string) mpitest.Command {
	return mpitest.MPICH5().Job(ranks, words...).WithEnv("LD_PRELOAD=" + mpitest.BuildPath("lib", vendor.Library))
}

var ways = map[string]way{"mpiexec": byMpiexec, "exec": byExec, "preload": byPreload}

// build gives the result a DT_RPATH to the vendor's library, which LD_LIBRARY_PATH cannot get past.
func build(t *testing.T, vendor mpitest.MPI, source string, flags ...string) string {
	folder := "/usr/lib/x86_64-linux-gnu"
	if filepath.IsAbs(vendor.Launcher[0]) {
		folder = filepath.Join(vendor.Launcher[0], "../../lib")
	}
	return mpitest.Compile(t, vendor, "programs/"+source, append(flags, "-w", rpath, "-Wl,-rpath,"+folder)...)
}

func eachWay(t *testing.T, test func(t *testing.T, vendor mpitest.MPI, swap way)) {
	for _, vendor := range vendors {
		for name, swap := range ways {
			t.Run(vendor.ID+" by "+name, func(t *testing.T) { test(t, vendor, swap) })
		}
	}
}

func requirePasses(t *testing.T, command mpitest.Command) {
	t.Helper()
	mpitest.RequireQuietPass(t, mpitest.Run(t, command), ranks)
}

func requireStops(t *testing.T, command mpitest.Command, phrases ...string) {
	t.Helper()
	result := mpitest.Run(t, command)
	require.NotZero(t, result.Status, result)
	for _, phrase := range phrases {
		require.Contains(t, result.Stderr, phrase, result)
	}
}

func TestEveryLanguageRunsThroughAScript(t *testing.T) {
	eachWay(t, func(t *testing.T, vendor mpitest.MPI, swap way) {
		for source, wrapper := range map[string]string{"hello.c": vendor.Wrappers.C, "hello.cpp": vendor.Wrappers.CXX, "hello.f90": vendor.Wrappers.FreeForm} {
			if wrapper != "" {
				requirePasses(t, swap(vendor, "sh", "-c", `LD_LIBRARY_PATH= "$0"; exit`, build(t, vendor, source)))
			}
		}
	})
}

func TestIntelsFortranLibraryIsReplaced(t *testing.T) {
	intel, folder := mpitest.IntelMPI(), mpitest.PeersPath("impi", "lib")
	object, program := build(t, mpitest.MPICH4(), "hello.f90", "-c"), filepath.Join(t.TempDir(), "hello")
	link := []string{"gfortran", object, "-o", program, "-L" + folder, "-lmpifort", "-lmpi", rpath, "-Wl,-rpath," + folder}
	mpitest.Run(t, mpitest.Command{Args: link}).RequireSuccess(t)
	for _, swap := range ways {
		requirePasses(t, swap(intel, program))
	}
}

func TestALibraryThatPythonOpensLater(t *testing.T) {
	eachWay(t, func(t *testing.T, vendor mpitest.MPI, swap way) {
		requirePasses(t, swap(vendor, python, "programs/opens_later.py", build(t, vendor, "hello.c", "-shared", "-fPIC")))
	})
	for _, vendor := range []mpitest.MPI{mpitest.MPICH4(), mpitest.OpenMPI5()} {
		requirePasses(t, byExec(vendor, python, "programs/opens_later.py", build(t, vendor, "hello.f90", "-shared", "-fPIC")))
	}
}

func TestSentinelsWorkInEveryPythonExtension(t *testing.T) {
	for _, vendor := range []mpitest.MPI{dunlin, mpitest.MPICH4(), mpitest.OpenMPI4()} {
		inC := build(t, vendor, "part.c", "-shared", "-fPIC")
		one, another := build(t, vendor, "in_place.f90", "-shared", "-fPIC"), build(t, vendor, "in_place.f90", "-shared", "-fPIC", "-O0")
		for _, libraries := range [][]string{{inC, one, another}, {one, another}} {
			result := mpitest.Run(t, byMpiexec(vendor, append([]string{python, "programs/extensions.py"}, libraries...)...))
			require.Equal(t, strings.Repeat("3\n", 2*ranks), result.RequireSuccess(t).Stdout)
		}
	}
}

func TestAUsersOwnAuditSettingKeepsTheSwap(t *testing.T) {
	requirePasses(t, byMpiexec(dunlin, "-genv", "LD_AUDIT", "", build(t, mpitest.OpenMPI4(), "hello.c")))
}

func TestANameWithoutAVersionKeepsItsABI(t *testing.T) {
	for name, abi := range map[string]string{
		"libmpich.so": "mpich",
		mpitest.PeersPath("openmpi5", "lib", "libmpi.so"):   "openmpi",
		mpitest.PeersPath("impi", "lib", "libmpi.so"):       "mpich",
		mpitest.PeersPath("mpich5", "lib", "libmpi_abi.so"): "standard",
	} {
		result := mpitest.Run(t, dunlin.Job(1, python, "programs/bare_name.py", name)).RequireSuccess(t)
		require.Regexp(t, `^Dunlin .*\(`+abi+` ABI\)`, result.Stdout)
	}
}

func TestProgramsWithoutMPIAreUnaffected(t *testing.T) {
	const script = `ls /proc/$$/task | wc -l; grep -c libdunlin.so /proc/$$/maps; grep SigCgt /proc/$$/status; echo "$LD_AUDIT"`
	command := mpitest.Command{Args: []string{"sh", "-c", script}}
	plain := mpitest.Run(t, command)
	for _, library := range []string{"libmpi.so.12", "libmpi.so.40", "libmpi_abi.so.1"} {
		preloaded := mpitest.Run(t, command.WithEnv("LD_PRELOAD="+mpitest.BuildPath("lib", library))).RequireSuccess(t)
		require.Equal(t, plain.Stdout, preloaded.Stdout)
		require.Empty(t, preloaded.Stderr)
	}
}

func TestTwoABIsStopTheProcess(t *testing.T) {
	mpich, openmpi := mpitest.MPICH5(), mpitest.OpenMPI4()
	part := build(t, openmpi, "part.c", "-shared", "-fPIC")
	linked, opener := build(t, mpich, "whole.c", "-Wl,--no-as-needed", part), build(t, mpich, "whole.c")
	for name, swap := range ways {
		t.Run(name, func(t *testing.T) {
			requireStops(t, swap(mpich, linked), "two MPI ABIs", "libmpi.so.12", "libmpi.so.40")
			requireStops(t, swap(mpich, opener, part), "two MPI ABIs", "libmpi.so.12", "libmpi.so.40")
		})
	}
	requireStops(t, byPreload(mpich, build(t, openmpi, "hello.c")), "two MPI ABIs", "LD_PRELOAD")
}

func TestTwoNamesOfOneABIWorkTogether(t *testing.T) {
	part := build(t, mpitest.MPICH4(), "part.c", "-shared", "-fPIC")
	for _, swap := range ways {
		requirePasses(t, swap(mpitest.MPICH5(), build(t, mpitest.MPICH5(), "whole.c"), part))
	}
}

func TestACallIntoAnotherMPIsHalfStopsTheProcess(t *testing.T) {
	// It has another soname than ours, as Debian's MPICH does, so it stays loaded.
	later := filepath.Join(t.TempDir(), "libmpich.so.12")
	link := []string{"gcc", "-shared", "-fPIC", "-Wl,-soname,libmpich.so.12", "programs/later_mpi.c", "-o", later}
	mpitest.Run(t, mpitest.Command{Args: link}).RequireSuccess(t)
	withLater := []string{later, "-Wl,-rpath," + filepath.Dir(later)}
	for _, c := range []struct {
		function string
		vendor   mpitest.MPI
		flags    []string
	}{
		{"ompi_attr_get_fint", mpitest.OpenMPI4(), nil},
		{"MPIR_Err_create_code", mpitest.MPICH4(), nil},
		{"MPI_Later", mpitest.MPICH5(), withLater},
		{"MPI_Later", mpitest.MPICH5(), append([]string{"-Wl,-z,now,-z,relro"}, withLater...)},
	} {
		program := build(t, c.vendor, "other_half.c", append(c.flags, "-DFUNCTION="+c.function)...)
		requirePasses(t, byPreload(c.vendor, program))
		requireStops(t, byPreload(c.vendor, program, "call"), "called "+c.function, "another MPI's half")
	}
}

func TestFortranOnDunlinAndCOnAnotherMPIStopsTheProcess(t *testing.T) {
	program := filepath.Join(t.TempDir(), "split")
	link := []string{"gfortran", build(t, dunlin, "hello.f90", "-c"), "-o", program, "-Wl,--no-as-needed", "-lmpich",
		mpitest.BuildPath("lib", dunlin.Library), "-Wl,-rpath,/usr/lib/x86_64-linux-gnu:" + mpitest.BuildPath("lib")}
	mpitest.Run(t, mpitest.Command{Args: link}).RequireSuccess(t)
	requireStops(t, mpitest.Command{Args: []string{program}}, "half to another MPI", "libmpich.so.12")
	requirePasses(t, byMpiexec(dunlin, program))
}

func TestExtensions(t *testing.T) {
	for _, vendor := range []mpitest.MPI{mpitest.MPICH4(), mpitest.MPICH5(), mpitest.OpenMPI4(), mpitest.OpenMPI5()} {
		program := build(t, vendor, "extensions.c", "-Wl,-z,now")
		requirePasses(t, byMpiexec(vendor, program))
		if vendor.ID != mpitest.OpenMPI4().ID { // it has none that fail
			requireStops(t, byMpiexec(vendor, program, "fatal"), "MPIX_Comm_agree: ", "MPI_ERR_UNSUPPORTED_OPERATION")
			job, log := mpitest.LogLoader(t, byMpiexec(vendor, build(t, vendor, "extensions.f90")))
			log.RequireDunlin(t, ranks, mpitest.Run(t, job).RequireSuccess(t))
		}
	}
}

func TestBadPointerHandlesAreErrors(t *testing.T) {
	for _, vendor := range []mpitest.MPI{mpitest.OpenMPI5(), mpitest.StandardABI()} {
		requirePasses(t, byMpiexec(vendor, build(t, vendor, "mistakes.c")))
	}
}

func TestHalfPrecisionTypes(t *testing.T) {
	for _, vendor := range []mpitest.MPI{dunlin, mpitest.MPICH5(), mpitest.OpenMPI5()} {
		requirePasses(t, byMpiexec(vendor, build(t, vendor, "half_precision.c")))
	}
}

func TestTheVendorsOwnNumbersHold(t *testing.T) {
	for _, vendor := range []mpitest.MPI{mpitest.MPICH5(), mpitest.OpenMPI5()} {
		requirePasses(t, byMpiexec(vendor, build(t, vendor, "own_numbers.c")))
	}
}
