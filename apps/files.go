package apps

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func installed(t mpitest.T, program, debianPackage string) string {
	return mpitest.RequireProgram(t, program, "install the Debian package "+debianPackage)
}

func copyOf(t mpitest.T, folder string) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(fromHere(folder))))
	return dir
}

// runIn runs a step that makes an input or reads an output.
func runIn(t mpitest.T, dir string, step mpitest.Command) {
	step.Dir = dir
	mpitest.Run(t, step).RequireSuccess(t)
}

func contents(t mpitest.T, dir, name string) string {
	return mpitest.ReadFile(t, fromHere(dir), name)
}

// fromHere makes a path that is relative to this package's folder absolute.
func fromHere(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(mpitest.ModuleRoot(), "apps", path)
}

// amend changes a copy of an input, given pairs of old and new text.
func amend(t mpitest.T, dir, name string, pairs ...string) {
	text := contents(t, dir, name)
	for i := 0; i < len(pairs); i += 2 {
		require.Equal(t, 1, strings.Count(text, pairs[i]), "%q in %s", pairs[i], name)
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}
