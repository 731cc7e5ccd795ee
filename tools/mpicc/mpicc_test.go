package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/version"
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
		command := parseRequest(c, strings.Fields(args)).command([]string{"cc"}, flagsFor("mpicc", "/p"))
		assert.Equal(t, want, strings.Join(command, " "), args)
	}
}

func TestCommaInThePrefix(t *testing.T) {
	command := parseRequest(c, []string{"a.c"}).command([]string{"cc"}, flagsFor("mpicc", "/a,b"))
	require.Contains(t, strings.Join(command, " "), "-Xlinker -rpath -Xlinker /a,b/lib")
}

func TestChoiceOfCompiler(t *testing.T) {
	spaced := filepath.Join(t.TempDir(), "my fortran")
	require.NoError(t, os.WriteFile(spaced, nil, 0o755))
	env := map[string]string{"DUNLIN_CC": "ccache gcc", "MPICH_CC": "icc", "MPICH_F77": spaced}
	choose := func(wrapper string, args ...string) []string {
		lang := languageOf(wrapper)
		return lang.compiler(parseRequest(lang, args), func(name string) string { return env[name] })
	}
	assert.Equal(t, []string{"ccache", "gcc"}, choose("mpicc"))
	assert.Equal(t, []string{"clang"}, choose("mpicc", "-cc=clang"))
	assert.Equal(t, []string{"c++"}, choose("mpic++.dunlin"))
	assert.Equal(t, []string{spaced}, choose("mpif77"))
	assert.Equal(t, []string{"gfortran"}, choose("mpifort"))

	env["FC"] = "gfortran-15"
	assert.Equal(t, []string{"gfortran"}, choose("mpifort", "a.f90"))
	assert.Equal(t, []string{"gfortran-15"}, choose("mpifort", "--showme:compile"))
	env["FC"] = "ccache /usr/bin/mpif90"
	assert.Equal(t, []string{"gfortran"}, choose("mpifort", "--showme:compile"))
}

func TestQueries(t *testing.T) {
	const link = "-L/p/lib -Wl,-rpath,/p/lib -lmpi"
	for line, want := range map[string]string{
		"mpicc -showme":                   "cc -I/p/include " + link,
		"mpicc --showme -c a.c":           "cc -I/p/include -c a.c",
		"mpicc -compile-info":             "cc -I/p/include",
		"mpicc -compile_info -O2":         "cc -I/p/include -O2",
		"mpicc -link-info":                "cc -I/p/include " + link,
		"mpicc -showme:compile a.c":       "-I/p/include",
		"mpicc --showme:compile":          "-I/p/include",
		"mpicc -show-compile-info":        "-I/p/include",
		"mpicc --showme:link":             link,
		"mpicc -show-link-info":           link,
		"mpicc -showme:incdirs":           "/p/include",
		"mpicc -showme:libdirs":           "/p/lib",
		"mpicc -showme:libs":              "mpi",
		"mpicc -showme:command":           "cc",
		"mpicc_abi -show":                 "cc -I/p/include/mpi_abi " + link + "_abi",
		"mpicxx_abi.dunlin --showme:libs": "mpi_abi",
	} {
		words := strings.Fields(line)
		answer, err := parseRequest(c, words[1:]).answer(words[0], []string{"cc"}, flagsFor(words[0], "/p"))
		require.NoError(t, err)
		assert.Equal(t, want, answer, line)
	}
	require.ErrorContains(t, run("mpicc", []string{"--showme:lnik"}), "there is no -showme:lnik")
}

func TestVersionOutranksOnlyAnMPIThatTheUserPassedOver(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	folder := t.TempDir()
	other := filepath.Join(folder, "mpicc")
	require.NoError(t, os.WriteFile(other, nil, 0o755))
	t.Setenv("PATH", folder)
	plain := `^mpiCC: MPI \d\.\d\.0, Dunlin ` + version.Dunlin + ` \(Language: C\+\+\)$`

	t.Setenv("MPICXX", other)
	assert.Regexp(t, plain, versionLine("mpiCC"))
	t.Setenv("MPICXX", self)
	assert.Contains(t, versionLine("mpiCC"), "mpiCC: priority 9999.0.0")
	require.NoError(t, os.Remove(other))
	require.NoError(t, os.Symlink(self, other))
	assert.Regexp(t, plain, versionLine("mpiCC"))
}

func TestShownLineSurvivesAShell(t *testing.T) {
	words := []string{`-DNAME="it's $HOME"`, "", "a b.c", "*", "-I/it's here", "-Wl,-rpath,/a b", "-L`a`", `a\ b`}
	out, err := exec.Command("sh", "-c", `printf '%s\n' `+shellLine(words)).Output()
	require.NoError(t, err)
	require.Equal(t, strings.Join(words, "\n")+"\n", string(out))
}

func TestWrapperRefusesToRunItself(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	for _, compiler := range []string{self, "ccache " + self} {
		t.Setenv("DUNLIN_CC", compiler)
		require.ErrorContains(t, run("mpicc", []string{"a.c"}), "is this wrapper")
	}
}

func TestMissingCompiler(t *testing.T) {
	t.Setenv("DUNLIN_FC", "no-such-fortran")
	require.ErrorContains(t, run("mpif90", []string{"a.f90"}), "install it, or set DUNLIN_FC")
}
