// Package flags tests that under a compiler's flags a program is right, or does not build.
package flags

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

const sentinels = "programs/sentinels.F90"

// newer is the flags with which the wrapper runs gfortran 15.
func newer() string {
	return "-fc=" + mpitest.PeersPath("gfortran15", "bin", "x86_64-conda-linux-gnu-gfortran") + " --sysroot=/ -B/usr/lib/x86_64-linux-gnu"
}

func compile(t *testing.T, m mpitest.MPI, source, flags string) string {
	return mpitest.Compile(t, m, source, strings.Fields("-O0 -w "+flags)...)
}

func requireRight(t *testing.T, program string) mpitest.Result {
	result := mpitest.Run(t, dunlin.Job(2, program))
	mpitest.RequirePassed(t, result, dunlin, 2)
	return result
}

func TestSentinelsAndFunctionsUnderEveryFlag(t *testing.T) {
	for name, flags := range map[string]string{
		"wide":        "-fdefault-real-8 -fdefault-integer-8 -fno-underscoring -flto -O2",
		"f2c":         "-fdefault-real-10 -ff2c -fno-automatic -finit-integer=-7 -finit-real=snan -fcheck=all -fvisibility=hidden -ffixed-form",
		"packed":      "-freal-4-real-16 -fsecond-underscore -fno-align-commons -fpack-derived -fshort-enums -no-pie -s -std=f2018",
		"gfortran-15": "-fdefault-real-16 -fdefault-integer-8 -fno-underscoring -s " + newer(),
	} {
		for _, binding := range []string{"1", "2", "3"} {
			t.Run(name+"-"+binding, func(t *testing.T) {
				t.Parallel()
				require.Empty(t, requireRight(t, compile(t, dunlin, sentinels, flags+" -DBINDING="+binding)).Stderr)
			})
		}
	}
}

// The vendors' own libraries lose most of these sentinels, and Open MPI its times.
func TestVendorsProgramsKeepTheirSentinels(t *testing.T) {
	for _, vendor := range []mpitest.MPI{mpitest.MPICH4(), mpitest.OpenMPI4()} {
		for _, flag := range []string{"-fno-underscoring", "-fsecond-underscore", "-fdefault-integer-8", "-fdefault-real-8"} {
			t.Run(vendor.ID+flag, func(t *testing.T) {
				t.Parallel()
				result := requireRight(t, compile(t, vendor, sentinels, flag+" -fallow-argument-mismatch -DVENDOR -DBINDING=1"))
				require.Equal(t, strings.Count(flag, "integer"), strings.Count(result.Stderr, "rank 0: warning: code that includes mpif.h was compiled with 8-byte"), result)
			})
		}
	}
}

func TestLibrariesKeepTheirSentinels(t *testing.T) {
	script := filepath.Join(t.TempDir(), "exports")
	require.NoError(t, os.WriteFile(script, []byte("{ global: everything_; local: *; };"), 0o644))
	for name, flags := range map[string]string{"symbolic": "-Wl,-Bsymbolic -s", "hidden": "-Wl,--version-script=" + script, "optimized": "-flto -O2 -Wl,--version-script=" + script} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			library := compile(t, dunlin, sentinels, "-DBINDING=1 -DLIBRARY -shared -fPIC "+flags)
			// MPI's library comes first, so that its own blocks are the ones that the loader chooses.
			requireRight(t, mpitest.Compile(t, dunlin, "programs/main.f90", "-Wl,--no-as-needed", "-lmpi", library))
		})
	}
}

// /proc/self/exe is then not the program.
func TestSentinelsOfAProgramThatTheLoaderRuns(t *testing.T) {
	t.Parallel()
	for _, style := range []string{"gnu", "sysv"} {
		program := compile(t, dunlin, sentinels, "-DBINDING=1 -fno-underscoring -Wl,--hash-style="+style)
		mpitest.RequirePassed(t, mpitest.Run(t, dunlin.Job(2, "/lib64/ld-linux-x86-64.so.2", program)), dunlin, 2)
	}
}

// withoutWrapper compiles as CMake does.
func withoutWrapper(t *testing.T, source, flags string) (program string, result mpitest.Result) {
	program, lib := filepath.Join(t.TempDir(), "program"), mpitest.BuildPath("lib")
	args := []string{"gfortran", "-I" + mpitest.BuildPath("include"), "-J" + filepath.Dir(program), source, "-o", program, "-L" + lib, "-Wl,-rpath," + lib, "-lmpi"}
	return program, mpitest.Run(t, mpitest.Command{Args: slices.Concat(args, strings.Fields(flags))})
}

func TestIncludeFileSuitsEveryForm(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"-std=f95", "-std=f2008 -ffixed-line-length-132", "-std=legacy -ffixed-line-length-none", "-std=f2003 -ffree-form", "-cpp -fdec"} {
		_, result := withoutWrapper(t, "programs/plain.f", "-fsyntax-only -Wall -Werror -pedantic-errors "+flags)
		require.Zero(t, result.Status, result)
	}
}

func TestIncludeFileRefusesFlagsThatLeaveNoKindForIt(t *testing.T) {
	t.Parallel()
	for flag, named := range map[string]string{
		"-finteger-4-integer-8": "finteger_4", "-freal-8-real-4": "freal_8", "-freal-8-real-10": "freal_8", "-freal-8-real-16": "freal_8",
	} {
		_, result := withoutWrapper(t, "programs/plain.f", "-w -fno-range-check "+flag)
		require.NotZero(t, result.Status, flag)
		require.Contains(t, result.Stderr, "mpi_forbids_"+named+"_flags")
	}
}

func TestUncheckedWideTypesGetOneWarning(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"":                          `^$`,
		"-fdefault-real-8":          `^dunlin: rank 0: warning: .* wider default REAL, and MPI_REAL is for kind 4.*\n$`,
		"-fdefault-integer-8 -flto": `^dunlin: rank 0: warning: .* 8-byte default integers.*\n$`,
	} {
		program, result := withoutWrapper(t, "programs/plain.f", flags)
		require.Empty(t, result.RequireSuccess(t).Stderr)
		require.Regexp(t, want, mpitest.Run(t, dunlin.Job(2, program)).RequireSuccess(t).Stderr)
	}
}

func TestWrapperRefusesCallsThatAFlagMakesWrong(t *testing.T) {
	const source = "programs/promoted.F90"
	text := mpitest.ReadFile(t, source)
	for name, compiler := range map[string]string{"gfortran": "", "gfortran-15": newer()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			object := filepath.Join(t.TempDir(), "promoted.o")
			command := append(strings.Fields(dunlin.Wrappers.FreeForm+" -fdefault-real-8 -fdefault-integer-8 -w -c "+compiler), source, "-o", object, "-J", filepath.Dir(object))
			result := mpitest.Run(t, mpitest.Command{Args: command})
			require.Equal(t, 1, result.Status, result)
			require.NoFileExists(t, object)
			require.Contains(t, result.Stderr, "error: in refuse_real: MPI_Bcast: buffer=x has kind 8, but MPI_REAL is for kind 4 in spite of -fdefault-real-8: use MPI_REAL8")
			for _, match := range regexp.MustCompile(`subroutine ((refuse|warn|accept)\w+)`).FindAllStringSubmatch(text, -1) {
				got := "accept"
				if strings.Contains(result.Stderr, "error: in "+match[1]+":") {
					got = "refuse"
				} else if strings.Contains(result.Stderr, "warning: in "+match[1]+":") {
					got = "warn"
				}
				assert.Equal(t, match[2], got, match[1])
			}
			mpitest.Run(t, mpitest.Command{Args: append(command, "-no-kind-check")}).RequireSuccess(t)
			require.FileExists(t, object)
		})
	}
}

func TestWrapperChecksHoweverTheSourceIsNamed(t *testing.T) {
	t.Parallel()
	const prepare = `cd "$1" && printf 'include "mpif.h"\ncall MPI_Bcast(x, 1, MPI_REAL, 0, MPI_COMM_WORLD, i)\nend\n' | tee a.txt >a.f90
		echo "'-fdefault-real-8'" >flags; echo a.f90 >sources; "$0" -c -o a.o `
	compile := func(args string) mpitest.Result {
		return mpitest.Run(t, mpitest.Command{Args: []string{"bash", "-c", prepare + args, dunlin.Wrappers.FreeForm, t.TempDir()}})
	}
	for _, args := range []string{"@flags a.f90", "-fdefault-real-8 @sources", "-fdefault-real-8 -ffree-form -x f95 a.txt"} {
		require.Contains(t, compile(args).Stderr, "error: in MAIN__: MPI_Bcast: buffer=x has kind 8", args)
	}
	// The check must not use up a pipe.
	compile("-fdefault-real-8 -ffree-form -x f95 <(cat a.f90) && nm a.o | grep -q mpi_bcast").RequireSuccess(t)
}

func TestDatatypesFollowCsFlags(t *testing.T) {
	t.Parallel()
	standard := dunlin
	standard.ID, standard.Wrappers.C = "dunlin-abi", mpitest.BuildPath("bin", "mpicc_abi")
	for _, m := range []mpitest.MPI{dunlin, standard} {
		requireRight(t, compile(t, m, "programs/layouts.c", "-DPAIRS -mlong-double-64 -fshort-wchar -fshort-enums -funsigned-char"))
		requireRight(t, compile(t, m, "programs/layouts.c", "-mlong-double-128 -fpack-struct"))
	}
	for flag, named := range map[string]string{"-fpack-struct": "under_fpack_struct", "-mlong-double-128": "under_mlong_double_128"} {
		require.ErrorContains(t, dunlin.Build(t.Context(), "programs/layouts.c", t.TempDir()+"/program", "-DPAIRS", flag), named)
	}
}
