package local

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/settings"
	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/swap"
)

// DeletedDirectory is the job's Dir if mpiexec's working directory has been deleted. It serves on mpiexec's
// own host, for a job that uses only absolute paths.
const DeletedDirectory = "/proc/self/cwd"

// A program is what some ranks have in common.
type program struct {
	spec    proc.Spec // without the parts that differ between ranks
	env     map[string]string
	watched bool // one of its ranks has a foreign.Watcher
}

// alone reports whether each process is meant to be a job of its own.
func (p *program) alone() bool {
	alone, _ := settings.Alone.Read(func(name string) string { return p.env[name] }) // MPI_Init reports a bad value
	return alone == 1
}

// findProgram works out a program's environment, directory and file on this host.
func (rs *Ranks) findProgram(wanted cmdline.Program, inherited []string) (p *program, err error) {
	p = &program{spec: proc.Spec{Args: wanted.Args, Dir: wanted.Dir}, env: toMap(rs.job.Command.Environment(wanted, inherited))}
	audit, err := swap.Setting(p.env["LD_AUDIT"])
	if err != nil {
		return nil, err
	}
	maps.Copy(p.env, toMap([]string{audit}))

	dir := rs.job.Dir
	if wanted.Dir != "" {
		dir = proc.Within(rs.job.Dir, wanted.Dir)
		p.env["PWD"] = filepath.Clean(dir)
	}
	if rs.isAgent {
		if p.spec.Dir = dir; strings.HasPrefix(dir, DeletedDirectory) {
			return nil, errors.New("mpiexec's working directory has been deleted")
		}
	}
	if p.spec.Dir != "" {
		if err := unix.Access(p.spec.Dir+"/.", unix.X_OK); err != nil {
			return nil, fmt.Errorf("cannot start in %s: %w", p.spec.Dir, err)
		}
	}

	searchPath := p.env["PATH"]
	if wanted.Path != "" {
		searchPath = strings.TrimSuffix(wanted.Path+":"+searchPath, ":")
	}
	if p.spec.Path, err = proc.Find(wanted.Args[0], searchPath, dir, rs.job.Dir); err != nil {
		return nil, &execError{wanted.Args[0], err}
	}
	return p, nil
}

// An execError is a program that cannot be run.
type execError struct {
	program string
	err     error
}

func (e *execError) Error() string { return fmt.Sprintf("cannot run %s: %v", e.program, e.err) }
func (e *execError) Unwrap() error { return e.err }

// exitStatus returns mpiexec's for an error of its own.
func exitStatus(err error) int {
	failed, ok := errors.AsType[*execError](err)
	switch {
	case !ok, proc.Shortage(failed.err) != "":
		return 1
	case errors.Is(failed.err, unix.ENOENT):
		return proc.StatusNotFound
	}
	return proc.StatusCannotRun
}
