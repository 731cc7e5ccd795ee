package install

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/version"
	"dunlin/tools/mpitest"
)

// sandbox starts every script that runs in a mount namespace of its own. It hides the folders that
// it is given, and sends changes to the system into memory, so that dpkg can install a package.
const sandbox = `
mount -t tmpfs memory "$PWD"
cd "$PWD"
for dir in usr etc var; do
	mkdir -p .layers/$dir/upper .layers/$dir/work
	mount -t overlay -o lowerdir=/$dir,upperdir=$PWD/.layers/$dir/upper,workdir=$PWD/.layers/$dir/work overlay /$dir
done
for hidden; do
	test ! -e "$hidden" || mount -t tmpfs hidden "$hidden"
done
example() { # MANUAL MPICC MPIEXEC
	"$2" -O2 "$1"/examples/kmeans/*.c -o kmeans -lm
	ldd kmeans | grep libmpi
	"$3" -n 4 ./kmeans 4000
}
`

// withoutCheckout runs a script as on a machine that never had the source or the build tree.
func withoutCheckout(t *testing.T, env []string, script string, alsoHidden ...string) string {
	t.Helper()
	mpitest.Root.Check(t)
	args := []string{"unshare", "--mount", "sh", "-exc", sandbox + script, "sh", mpitest.BuildPath(), mpitest.ModuleRoot()}
	return runIn(t, t.TempDir(), env, append(args, alsoHidden...)...)
}

func requireExampleRan(t *testing.T, output, tree string) {
	t.Helper()
	require.Contains(t, output, "libmpi.so.12 => "+tree+"/lib/libmpi.so.12")
	require.Contains(t, output, "1 master and 3 workers, on Dunlin")
	require.Contains(t, output, "The result matches the serial run.")
}

func requireExampleRunsFrom(t *testing.T, tree string, alsoHidden ...string) {
	t.Helper()
	const script = `example "$TREE/share/doc/dunlin" "$TREE/bin/mpicc" "$TREE/bin/mpiexec"`
	requireExampleRan(t, withoutCheckout(t, []string{"TREE=" + tree}, script, alsoHidden...), tree)
}

func TestDist(t *testing.T) {
	t.Parallel()
	runMake(t, "dist")
	folder := t.TempDir()
	tarball, deb := "dunlin-"+version.Dunlin+"-linux-x86_64.tar.gz", "dunlin_"+version.Dunlin+"_amd64.deb"
	run(t, nil, "cp", mpitest.BuildPath("dist", tarball), mpitest.BuildPath("dist", deb), folder)
	runIn(t, folder, nil, "tar", "-xf", tarball)
	tree, env := filepath.Join(folder, "dunlin-"+version.Dunlin), []string{"DEB=" + filepath.Join(folder, deb)}

	t.Run("tarball", func(t *testing.T) { requireExampleRunsFrom(t, tree) })

	t.Run("deb beside other MPIs", func(t *testing.T) {
		requireOtherMPIs(t)
		require.NoError(t, os.CopyFS(folder+"/programs", os.DirFS("programs")))
		output := withoutCheckout(t, append(env, "PROGRAMS="+folder+"/programs"), `
			others() { readlink -f /usr/bin/mpicc /usr/bin/mpiexec; ldconfig; ldconfig -p | grep libmpi; pkg-config --libs mpi; }
			others >before
			dpkg -i "$DEB"
			others | cmp - before
			example /usr/share/doc/dunlin mpicc.dunlin mpiexec.dunlin

			cc "$PROGRAMS/hello.c" $(pkg-config --cflags --libs dunlin) -o hello && mpirun.dunlin -n 2 ./hello
			cmake -S "$PROGRAMS" -B build -DWITH=package && cmake --build build && "$(cat build/mpiexec.txt)" -n 3 build/hello_c
			bash -ec '. /usr/share/modules/init/bash; module load dunlin; command -v mpifort'
			dunlin info | grep "Installed in /usr/lib/dunlin"

			dpkg --purge dunlin
			others | cmp - before
			test ! -e /usr/lib/dunlin
			test -z "$(update-alternatives --list mpi | grep dunlin)"`)
		requireExampleRan(t, output, "/usr/lib/dunlin")
		require.Contains(t, output, "2 ranks of /usr/lib/dunlin/lib/")
		require.Contains(t, output, "3 ranks of /usr/lib/dunlin/lib/")
		require.Contains(t, output, "/usr/lib/dunlin/bin/mpifort\n")
	})

	t.Run("deb alone", func(t *testing.T) {
		requireExampleRan(t, withoutCheckout(t, env, `
			update-alternatives --remove-all mpi
			update-alternatives --remove-all mpirun
			dpkg -i "$DEB"
			example /usr/share/doc/dunlin mpicc mpiexec`), "/usr/lib/dunlin")
	})

	t.Run("deb depends on all that it links", func(t *testing.T) {
		require.Regexp(t, `^libc6 \(>= 2\.\d+\)\n$`, run(t, nil, "dpkg-deb", "--field", filepath.Join(folder, deb), "Depends"))
		provided := strings.Fields(run(t, nil, "dpkg-query", "--listfiles", "libc6:amd64"))
		libraries, _ := filepath.Glob(tree + "/lib/*.so*")
		programs, _ := filepath.Glob(tree + "/bin/*")
		provided = append(provided, libraries...)
		for _, path := range slices.Concat(libraries, programs) {
			for _, needed := range neededLibraries(t, path) {
				isNeeded := func(file string) bool { return filepath.Base(file) == needed }
				require.True(t, slices.ContainsFunc(provided, isNeeded), "%s needs %s", path, needed)
			}
		}
	})
}

func neededLibraries(t *testing.T, path string) []string {
	t.Helper()
	file, err := elf.Open(path)
	require.NoError(t, err)
	defer file.Close()
	needed, err := file.ImportedLibraries()
	require.NoError(t, err)
	return needed
}
