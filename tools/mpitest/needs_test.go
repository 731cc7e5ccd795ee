package mpitest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// The test runs itself, under tools/left-out, with an empty folder for conda-forge's packages.
func TestUnmetNeedIsListedOrFailsInCI(t *testing.T) {
	const marker = "DUNLIN_TEST_WITHOUT_PEERS"
	if os.Getenv(marker) != "" {
		Run(t, MPICH5().Job(1, "true"))
		t.Fatal("it was not left out")
	}
	list := filepath.Join(t.TempDir(), "list")
	again := Command{Args: []string{ModuleRoot() + "/tools/left-out", list, os.Args[0], "-test.run=^" + t.Name() + "$"}}
	again = again.WithEnv(marker+"=1", "DUNLIN_PEERS="+t.TempDir())

	result := Run(t, again.WithEnv("CI=")).RequireSuccess(t)
	require.Regexp(t, `Left out, because they need packages from conda-forge: put micromamba .*\n  tools/mpitest: `+t.Name()+"\n", result.Stdout)
	require.Contains(t, ReadFile(t, list), t.Name())

	result = Run(t, again.WithEnv("CI=true"))
	require.Equal(t, 1, result.Status, result)
	require.Contains(t, result.Stdout, "no test may be left out when CI is set")
	require.NoFileExists(t, list)
}
