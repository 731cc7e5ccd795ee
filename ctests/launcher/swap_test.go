package launcher

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestVendorsProgramsRunOnDunlin(t *testing.T) {
	for _, vendor := range []mpitest.MPI{mpitest.MPICH4(), mpitest.MPICH5(), mpitest.IntelMPI()} {
		for tag, flag := range map[string]string{"RPATH": "-Wl,--disable-new-dtags", "RUNPATH": "-Wl,--enable-new-dtags"} {
			t.Run(vendor.ID+" "+tag, func(t *testing.T) {
				vendor.Require(t)
				hello := mpitest.Compile(t, vendor, "programs/hello.c", flag)
				requireLines(t, greetings(3), run(t, 3, hello))
				requireLines(t, greetings(3), run(t, 3, wrapped(`LD_LIBRARY_PATH= "$@"; true`, hello)...))
				if vendor.Wrappers.FreeForm != "" {
					requireLines(t, greetings(3), run(t, 3, mpitest.Compile(t, vendor, "programs/hello.f90", flag)))
				}
			})
		}
	}
}

func TestRPATHAloneWouldKeepTheVendor(t *testing.T) {
	vendor := mpitest.MPICH5()
	hello := mpitest.Compile(t, vendor, "programs/hello.c", "-Wl,--disable-new-dtags")
	command := mpitest.Command{Args: []string{hello}, Env: vendor.Env}.WithEnv("LD_LIBRARY_PATH=" + mpitest.BuildPath("lib"))
	require.Equal(t, "MPICH rank 0 of 1 sum 0 app 0\n", mpitest.Run(t, command).RequireSuccess(t).Stdout)
}

func TestLibraryOpenedLaterRunsOnDunlin(t *testing.T) {
	library := mpitest.Compile(t, mpitest.MPICH5(), "programs/hello.c", "-shared", "-fPIC", "-Wl,--disable-new-dtags")
	opener := filepath.Join(t.TempDir(), "opener")
	mpitest.Run(t, mpitest.Command{Args: []string{"cc", "programs/opener.c", "-o", opener, "-ldl"}}).RequireSuccess(t)
	requireLines(t, greetings(2), run(t, 2, opener, library))
}

func TestOtherProgramsLoadWhatTheyAlwaysDo(t *testing.T) {
	loaded := wrapped(`awk '$6 ~ /\.so/ && $6 !~ /dunlin-audit/ { print $6 }' /proc/self/maps | sort -u; echo "$GLIBC_TUNABLES|$LD_LIBRARY_PATH"`)
	direct := mpitest.Run(t, mpitest.Command{Args: loaded}).RequireSuccess(t)
	require.Contains(t, direct.Stdout, "libc.so")
	requireLines(t, mpitest.Lines(direct.Stdout), run(t, 1, loaded...))
}

func TestLibraryWithMuchStaticTLSLoads(t *testing.T) {
	library := mpitest.Compile(t, dunlin, "programs/static_tls.c", "-shared", "-fPIC")
	linked := mpitest.Compile(t, dunlin, "programs/hello.c", "-Wl,--no-as-needed", library)
	requireLines(t, greetings(2), run(t, 2, linked))

	script := wrapped(`echo "$1"`, "two  words")
	requireLines(t, []string{"two  words"}, run(t, 1, append([]string{"-x", "LD_PRELOAD=" + library}, script...)...))
}

func TestMovedTreeCompilesAndRuns(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "a tree, moved")
	const script = `set -e; mkdir "$1"; cp -a "$2"/{bin,include,lib} "$1"; sources=$PWD/programs; cd "$1"
		ln -s bin/mpiexec run
		bin/mpicc -c "$sources/hello.c" -o 'hello world.o'; bin/mpicc 'hello world.o' -o c
		bin/mpic++ -x c++ "$sources/hello.c" -o cxx
		bin/mpif77 "$sources/mixed.f" -o old 2>warnings
		eval "$(bin/mpifort -show "$sources/hello.f90" -o new)"
		bin/mpicc -v 2>version; ldd c >libraries
		./c; ./old; ./run -n 1 ./cxx; ./run -n 1 ./new; grep -c "$1/lib/libmpi" libraries`
	result := mpitest.Run(t, shell(script, prefix, mpitest.BuildPath())).RequireSuccess(t)
	hello := greetings(1)[0]
	require.Equal(t, strings.Join([]string{hello, "11", hello, hello, "1\n"}, "\n"), result.Stdout)
}
