package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpitest"
)

var dunlin = mpitest.BuildPath("bin", "dunlin")

func command(words ...string) mpitest.Command { return mpitest.Command{Args: words} }

// inFolder runs a shell script in a fresh folder, and returns the folder.
func inFolder(t *testing.T, script string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	shell := command("bash", "-ec", script).WithEnv("BUILD="+mpitest.BuildPath(), "TESTDATA="+filepath.Join(mpitest.ModuleRoot(), "tools/dunlin/testdata"))
	shell.Dir = dir
	mpitest.Run(t, shell).RequireSuccess(t)
	return dir
}

func TestExecSwapsUnderAnotherLauncher(t *testing.T) {
	vendor := mpitest.MPICH5()
	program := mpitest.Compile(t, vendor, "testdata/joined.c", "-Wl,--disable-new-dtags")
	mpitest.RequirePassed(t, mpitest.Run(t, vendor.Job(2, program)), vendor, 2)
	for _, launcher := range []mpitest.MPI{vendor, mpitest.Dunlin()} {
		mpitest.RequirePassed(t, mpitest.Run(t, launcher.Job(3, dunlin, "exec", program)), mpitest.Dunlin(), 3)
	}
	mpitest.RequirePassed(t, mpitest.Run(t, command(dunlin, "exec", "sh", "-c", `"$0"; true`, program)), mpitest.Dunlin(), 1)
}

func TestExecChangesNothingButTheAuditVariable(t *testing.T) {
	dir := inFolder(t, `cc -Wall -Wextra -Werror "$TESTDATA/state.c" -o state`)
	inherited := func(wrapper ...string) string {
		words := slices.Concat([]string{dir + "/state", "prepare"}, wrapper, []string{"state", "", "two  words", "--help", "$HOME", "\xff"})
		job := command(words...).WithEnv("PATH="+dir, "GOMEMLIMIT=4G", "GODEBUG=gctrace=1", "ODD=a=b\nc")
		return mpitest.Run(t, job).RequireSuccess(t).Stdout
	}
	direct := inherited()
	for _, line := range []string{"ignores 13", "blocks 15", "descriptor 42", "limit 7: 100 ", "death 9", "argument [state]"} {
		require.Contains(t, direct, line)
	}
	require.NotContains(t, direct, "descriptor 0")
	audit, err := filepath.EvalSymlinks(mpitest.BuildPath("lib", "libdunlin-audit.so"))
	require.NoError(t, err)
	want := direct + "variable LD_AUDIT=" + audit + "\n"
	require.Equal(t, want, inherited(dunlin, "exec"))
	require.Equal(t, want, inherited(dunlin, "exec", "--", dunlin, "exec"), "nested")
}

func TestExecFailsAsAShellWould(t *testing.T) {
	dir := inFolder(t, `printf 'echo "$0 $1"; exit 7\n' >bare; printf '#!/bin/sh\r\n' >dos; printf '\177ELF\0' >broken
		chmod +x *; touch plain; mkdir folder`)
	for _, c := range []struct {
		name   string
		status int
		says   string
	}{
		{"./bare", 7, "./bare word"},
		{"bare", 7, "bare word"},
		{"absent", 127, "dunlin: cannot run absent: no such file"},
		{"./absent", 127, "no such file"},
		{"", 127, "does not exist"},
		{"./dos", 127, "interpreter is missing"},
		{"plain", 126, "permission denied"},
		{"./folder", 126, "permission denied"},
		{"./broken", 126, "exec format error"},
	} {
		job := command(dunlin, "exec", c.name, "word")
		job.Dir = dir
		result := mpitest.Run(t, job)
		require.Equal(t, c.status, result.Status, "%v", result)
		require.Contains(t, result.Stdout+result.Stderr, c.says)
	}
}

func TestCommandLine(t *testing.T) {
	for line, says := range map[string]string{
		"": "Usage", "run a": "not a command", "exec": "needs a program", "exec -n 2 a": "takes no flags", "info a b": "one binary",
	} {
		result := mpitest.Run(t, command(append([]string{dunlin}, strings.Fields(line)...)...))
		require.Equal(t, statusUnknown, result.Status, "%v", result)
		require.Contains(t, result.Stderr, says)
	}
	require.Contains(t, mpitest.Run(t, command(dunlin, "info", "--help")).RequireSuccess(t).Stdout, "Usage")
	require.Contains(t, mpitest.Run(t, command(dunlin, "--version")).RequireSuccess(t).Stdout, "(Dunlin) ")
}

func TestIncompleteTreeIsNamed(t *testing.T) {
	dir := inFolder(t, `mkdir bin; cp "$BUILD/bin/dunlin" bin; cp -a "$BUILD/lib" .`)
	require.NoError(t, os.Remove(dir+"/lib/libmpi.so.12"))
	require.NoError(t, os.Remove(dir+"/lib/libdunlin-audit.so"))

	result := mpitest.Run(t, command(dir+"/bin/dunlin", "exec", "true"))
	require.Equal(t, proc.StatusCannotRun, result.Status)
	require.Contains(t, result.Stderr, dir+"/lib/libdunlin-audit.so")

	result = mpitest.Run(t, command(dir+"/bin/dunlin", "info"))
	require.Equal(t, statusBad, result.Status)
	require.Regexp(t, `(?s)Intel MPI +MISSING.*Problems.*libmpi\.so\.12.*libdunlin-audit\.so`, result.Stdout)
}
