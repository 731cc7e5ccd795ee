package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyRecentGfortranGetsTheMismatchFlag(t *testing.T) {
	for banner, want := range map[string][]string{
		"GNU Fortran (Debian 12.2.0-14+deb12u1) 12.2.0":       {"-fallow-argument-mismatch"},
		"GNU Fortran (GCC) 8.5.0 20210514 (Red Hat 11.5.0-4)": nil,
		"flang version 19.1.0":                                nil,
	} {
		compiler := filepath.Join(t.TempDir(), "f95")
		require.NoError(t, os.WriteFile(compiler, []byte("#!/bin/sh\necho '"+banner+"'\n"), 0o755))
		var f flags
		require.NoError(t, f.addFortranFlags([]string{compiler}, "/p", false))
		assert.Equal(t, want, f.options, banner)
	}
}

// treeOfTwoModules returns an installed tree whose second module uses the first, and a way to change it.
func treeOfTwoModules(t *testing.T) (prefix string, write func(name, text string)) {
	prefix = t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(prefix, sourceDir), 0o755))
	write = func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(prefix, sourceDir, name), []byte(text), 0o644))
	}
	write(sourceList, "z.f90\na.f90\n")
	write("z.f90", "module mpi\ninteger, parameter :: four = 1 / merge(1, 0, kind(0) == 4)\nend module\n")
	write("a.f90", "module mpi_f08\nuse mpi\nend module\n")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return prefix, write
}

func realGfortran(t *testing.T, flags ...string) gfortran {
	g, ok := asGfortran(append([]string{"gfortran"}, flags...))
	require.True(t, ok, "install the Debian package gfortran")
	return g
}

func TestModulesAreBuiltOnceForEachCompilerAndSource(t *testing.T) {
	prefix, write := treeOfTwoModules(t)
	g := realGfortran(t, "-fdefault-integer-8")
	first, err := g.ownModules(prefix)
	require.NoError(t, err)
	left, _ := filepath.Glob(first[0] + "/*")
	require.Equal(t, []string{first[0] + "/mpi.mod", first[0] + "/mpi_f08.mod"}, left)

	again, err := gfortran{[]string{"false"}, g.banner, g.major}.ownModules(prefix)
	require.NoError(t, err)
	require.Equal(t, first, again)

	patched, err := gfortran{g.command, g.banner + ".1", g.major}.ownModules(prefix)
	require.NoError(t, err)
	require.NotEqual(t, first, patched)

	write("a.f90", "module mpi_f08\nend module\n")
	upgraded, err := g.ownModules(prefix)
	require.NoError(t, err)
	require.NotEqual(t, first, upgraded)

	write(builtByFile, g.banner+"\n")
	none, err := g.ownModules(prefix)
	require.NoError(t, err)
	require.Empty(t, none)
}

func TestFailedModulesAreExplainedAndNotCached(t *testing.T) {
	prefix, write := treeOfTwoModules(t)
	write("a.f90", "nonsense\n")
	for range 2 {
		_, err := realGfortran(t).ownModules(prefix)
		require.ErrorContains(t, err, "cannot build the MPI modules")
		require.ErrorContains(t, err, "a.f90:1")
	}
	t.Setenv("XDG_CACHE_HOME", filepath.Join(prefix, sourceDir, "a.f90"))
	_, err := realGfortran(t).ownModules(prefix)
	require.ErrorContains(t, err, "set XDG_CACHE_HOME")
}
