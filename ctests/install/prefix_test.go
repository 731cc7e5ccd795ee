package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// requireOnlyOwnNames checks that nothing in a prefix could be taken for another MPI's.
func requireOnlyOwnNames(t *testing.T, prefix string) {
	t.Helper()
	require.FileExists(t, prefix+"/lib/dunlin/lib/libmpi.so.12")
	for file := range strings.Lines(runIn(t, prefix, nil, "find", ".", "!", "-type", "d")) {
		require.Contains(t, strings.ToLower(file), "dunlin")
	}
}

func TestInstallReplacesNoMPIUnasked(t *testing.T) {
	t.Parallel()
	staged := t.TempDir()
	install := func(args ...string) { runMake(t, append(args, "install", "DESTDIR="+staged)...) }

	install()
	require.Equal(t, "opt\n", run(t, nil, "ls", staged))
	require.FileExists(t, staged+"/opt/dunlin/bin/mpiexec")

	for _, prefix := range []string{"/usr", "/usr/local", "/usr//local/", "/home/my self/.local"} {
		install("PREFIX=" + prefix)
		requireOnlyOwnNames(t, filepath.Join(staged, prefix))
	}
	require.Contains(t, run(t, []string{"PKG_CONFIG_PATH=" + staged + "/home/my self/.local/lib/pkgconfig"}, "pkg-config", "--cflags", "dunlin"), `-I/home/my\ self/`)

	theirs := staged + "/opt/other/lib/libmpi.so.40"
	require.NoError(t, os.MkdirAll(filepath.Dir(theirs), 0o755))
	require.NoError(t, os.WriteFile(theirs, []byte("theirs"), 0o644))
	install("PREFIX=/opt/other")
	require.Equal(t, "theirs", run(t, nil, "cat", theirs))
	require.FileExists(t, staged+"/opt/other/bin/mpiexec.dunlin")

	install("PREFIX=/usr/local", "REPLACE_MPI=yes")
	require.FileExists(t, staged+"/usr/local/lib/libmpi.so.40")
}

func TestSharedPrefixWorksBesideOtherMPIs(t *testing.T) {
	t.Parallel()
	requireOtherMPIs(t)
	copied := t.TempDir()
	run(t, nil, "cp", mpitest.ModuleRoot()+"/tools/package/install.sh", copied)
	requireExampleRan(t, withoutCheckout(t, []string{"INSTALL=" + copied + "/install.sh", "TREE=" + installedTree(t, "tree")}, `
		others() { hash -r; command -v mpicc; command -v mpiexec; ldconfig; ldconfig -p | grep libmpi; pkg-config --libs mpi mpich ompi; }
		others >before
		"$INSTALL" "$TREE" /usr/local >/dev/null
		others | cmp - before
		pkg-config --libs dunlin | grep /usr/local/lib/dunlin/lib
		example /usr/local/share/doc/dunlin mpicc.dunlin mpiexec.dunlin`), "/usr/local/lib/dunlin")
}
