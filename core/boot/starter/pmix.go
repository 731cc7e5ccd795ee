package starter

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"dunlin/core/boot"
	"dunlin/core/boot/pmix"
	"dunlin/fabric/sys/procfs"
	"dunlin/fabric/sys/settings"
)

// joinPMIx is for a server that is not known to be Slurm's. In a container that hides the ancestors, its name tells.
func joinPMIx(env Env, server procfs.Process) (boot.Job, error) {
	return joinByPMIx(env, server, strings.HasPrefix(env.Get("PMIX_NAMESPACE"), "slurm."))
}

func joinByPMIx(env Env, server procfs.Process, inStep bool) (boot.Job, error) {
	watch := watchJob(env, server)
	advice := "Set " + settings.PMIxLibrary.Name + " to the path of the launcher's libpmix.so, or use Dunlin's mpiexec"
	if inStep {
		watch = watchStep(env, server)
		advice += " or srun --mpi=pmi2. Other tasks may wait for this one for ever, unless srun has -K"
	}
	library, err := loadFirst(pmix.Load, pmixPaths(env, server)...)
	if err != nil {
		return nil, fmt.Errorf("the launcher speaks PMIx, and there is no libpmix (%w). %s", err, advice)
	}
	job, err := library.Join(watch, inStep)
	if inStep && errors.Is(err, pmix.ErrNoJob) {
		advice = boot.OneInitAdvice
	}
	if err != nil {
		return nil, fmt.Errorf("%w. %s", err, advice)
	}
	return job, nil
}

// pmixPaths prefers the server's own library, since releases do not all understand each other.
func pmixPaths(env Env, server procfs.Process) []string {
	const soname = "libpmix.so.2"
	if path := settings.PMIxLibrary.Read(env.Get); path != "" {
		return []string{path}
	}
	var paths []string
	if path := server.Mapped("libpmix.so"); path != "" {
		paths = append(paths, path)
	}
	if folder := env.Get("OMPI_LIBDIR_LOC"); folder != "" { // set by Open MPI 5's mpirun
		paths = append(paths, filepath.Join(folder, soname))
	}
	if path := env.Get(libraryVariable); strings.HasPrefix(filepath.Base(path), "libpmix") {
		paths = append(paths, path)
	}
	return append(paths, soname)
}

// loadFirst returns the first library that loads, or else what was wrong with each.
func loadFirst[Library any](load func(path string) (*Library, error), paths ...string) (*Library, error) {
	var failures []string
	for _, path := range paths {
		library, err := load(path)
		if err == nil {
			return library, nil
		}
		failures = append(failures, err.Error())
	}
	return nil, errors.New(strings.Join(failures, "; "))
}
