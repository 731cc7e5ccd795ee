package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommand(t *testing.T) {
	const compile, link = "cc -I/p/include", "cc -I/p/include -L/p/lib -Wl,-rpath,/p/lib"
	for args, want := range map[string]string{
		"a.c -o a -lm":     link + " a.c -o a -lm -lmpi",
		"-MD -v a.c":       link + " -MD -v a.c -lmpi",
		"a.o -Xlinker -E":  link + " a.o -Xlinker -E -lmpi",
		"-x c -":           link + " -x c - -lmpi",
		"-show":            link + " -lmpi",
		"-c a.c -cc=clang": compile + " -c a.c",
		"-show -c":         compile + " -c",
		"-E a.c":           compile + " -E a.c",
		"-MM a.c":          compile + " -MM a.c",
		"--version":        compile + " --version",
		"-v -I dir":        compile + " -v -I dir",
		"":                 compile,
	} {
		command := parseRequest(c, strings.Fields(args)).command([]string{"cc"}, "/p")
		assert.Equal(t, want, strings.Join(command, " "), args)
	}
}

func TestCommaInThePrefix(t *testing.T) {
	command := parseRequest(c, []string{"a.c"}).command([]string{"cc"}, "/a,b")
	require.Contains(t, strings.Join(command, " "), "-Xlinker -rpath -Xlinker /a,b/lib")
}

func TestChoiceOfCompiler(t *testing.T) {
	spaced := filepath.Join(t.TempDir(), "my fortran")
	require.NoError(t, os.WriteFile(spaced, nil, 0o755))
	env := map[string]string{"DUNLIN_CC": "ccache gcc", "MPICH_CC": "icc", "MPICH_F77": spaced}
	choose := func(wrapper string, args ...string) []string {
		lang := languageOf(wrapper)
		return lang.compiler(parseRequest(lang, args).compiler, func(name string) string { return env[name] })
	}
	assert.Equal(t, []string{"ccache", "gcc"}, choose("mpicc"))
	assert.Equal(t, []string{"clang"}, choose("mpicc", "-cc=clang"))
	assert.Equal(t, []string{"c++"}, choose("mpic++.dunlin"))
	assert.Equal(t, []string{spaced}, choose("mpif77"))
	assert.Equal(t, []string{"gfortran"}, choose("mpifort"))
}

func TestOnlyRecentGfortranGetsTheMismatchFlag(t *testing.T) {
	fake := func(name, version string) []string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\necho "+version+"\n"), 0o755))
		return []string{path}
	}
	assert.True(t, rejectsMixedArguments(fake("x86_64-linux-gnu-gfortran-12", "12")))
	assert.False(t, rejectsMixedArguments(fake("gfortran", "8.5.0")))
	assert.False(t, rejectsMixedArguments(fake("flang", "19.1")))
}

func TestShownLineSurvivesAShell(t *testing.T) {
	words := []string{`-DNAME="it's $HOME"`, "", "a b.c", "*"}
	out, err := exec.Command("sh", "-c", `printf '%s\n' `+shellLine(words)).Output()
	require.NoError(t, err)
	require.Equal(t, strings.Join(words, "\n")+"\n", string(out))
}

func TestWrapperRefusesToRunItself(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	t.Setenv("DUNLIN_CC", self)
	require.ErrorContains(t, run("mpicc", []string{"a.c"}), "is this wrapper")
}

func TestMissingCompiler(t *testing.T) {
	t.Setenv("DUNLIN_FC", "no-such-fortran")
	require.ErrorContains(t, run("mpif90", []string{"a.f90"}), "install it, or set DUNLIN_FC")
}
