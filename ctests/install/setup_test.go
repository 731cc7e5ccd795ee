package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// setUp returns tools/setup for a machine that has neither sudo nor micromamba. There dpkg-query gives the same status for
// every package, and apt-get fails.
func setUp(t *testing.T, status string, purposes ...string) mpitest.Command {
	bin := t.TempDir()
	for name, target := range map[string]string{"bash": "bash", "apt-get": "false"} {
		path, err := exec.LookPath(target)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	// Another process writes it: a file that this one has open for writing may be busy in a parallel test's fork.
	runIn(t, bin, nil, "sh", "-ec", `printf '#!/bin/sh\necho %s\n' "$0" >dpkg-query; chmod +x dpkg-query`, status)
	args := append([]string{mpitest.ModuleRoot() + "/tools/setup"}, purposes...)
	return mpitest.Command{Args: args, Env: []string{"PATH=" + bin, "DUNLIN_PEERS=" + t.TempDir(), "CI="}}
}

func TestSetupGoesOnWithoutMicromambaExceptInCI(t *testing.T) {
	t.Parallel()
	apps := setUp(t, "installed", "build", "apps")
	require.Regexp(t, `\AThere is no micromamba .*: mpi4py\n\z`, mpitest.Run(t, apps).RequireSuccess(t).Stdout)
	for _, c := range []mpitest.Command{apps.WithEnv("CI=true"), setUp(t, "installed", "lint")} {
		result := mpitest.Run(t, c)
		require.Equal(t, 1, result.Status, result)
		require.Contains(t, result.Stderr, "Install micromamba")
	}
}

func TestSetupNamesThePackagesToAUserWhoCannotInstallThem(t *testing.T) {
	t.Parallel()
	c := setUp(t, "not-installed", "build", "test")
	if os.Geteuid() == 0 {
		mpitest.UserNamespaces.Check(t)
		c.Args = append([]string{"unshare", "--user"}, c.Args...) // which makes it nobody
	}
	result := mpitest.Run(t, c)
	require.Equal(t, 1, result.Status, result)
	require.Regexp(t, `\AThis needs packages .*\n .*apt-get install .* gcc .* valgrind .*\nand then run this again.\n\z`, result.Stderr)
	require.NotContains(t, result.Stderr, "slurm", "only root's tests use it")
}
