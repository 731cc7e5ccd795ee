package main

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/swap"
)

// The parent-death signal that a launcher sets belongs to the first thread, and only survives its exec.
func init() { runtime.LockOSThread() }

// execProgram returns only on failure. The runtime overlay undoes what Go did to signals and descriptors.
func execProgram(args []string) int {
	audit, err := swap.Setting(os.Getenv("LD_AUDIT"))
	if err != nil {
		return fail(proc.StatusCannotRun, "%v", err)
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "LD_AUDIT=") })

	path, err := find(args[0])
	if err == nil {
		err = proc.Exec(path, args, append(env, audit))
	}
	status := proc.StatusCannotRun
	if errors.Is(err, fs.ErrNotExist) {
		status = proc.StatusNotFound
	}
	return fail(status, "cannot run %s: %s", args[0], proc.Explain(err))
}

// find looks for a bare name as mpiexec does: on PATH, and then in the working directory.
func find(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	if name == "" {
		return "", fs.ErrNotExist
	}
	return proc.Find(name, os.Getenv("PATH"), ".")
}
