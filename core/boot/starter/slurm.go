package starter

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"dunlin/core/boot"
	"dunlin/core/boot/libpmi"
	"dunlin/fabric/sys/procfs"
)

const (
	taskVariable    = "SLURM_TASK_PID" // set in a step's tasks, and in a batch script
	stepDaemon      = "slurmstepd"
	tasksVariable   = "SLURM_STEP_NUM_TASKS"
	libraryVariable = "I_MPI_PMI_LIBRARY"
	srunAdvice      = "Use srun --mpi=pmi2 or srun --mpi=pmix, or Dunlin's mpiexec in place of srun"
)

// joinStep joins the tasks of an srun. A batch script has no step, and a step of one task is often
// a shell that runs one program after another.
func joinStep(env Env, daemon procfs.Process) (boot.Job, error) {
	tasks, _ := strconv.Atoi(env.Get(tasksVariable))
	switch {
	case tasks < 2:
		return nil, nil
	case usesPlugin(env, "pmi2", "PMI_JOBID"):
		return boot.JoinInherited(env, watchStep(env, daemon), true)
	case usesPlugin(env, "pmix", "PMIX_NAMESPACE"):
		return joinByPMIx(env, daemon, true)
	case env.Get(libraryVariable) != "":
		job, err := joinByLibrary(env, tasks, watchStep(env, daemon))
		if err != nil {
			return nil, fmt.Errorf("%s: %w. %s", libraryVariable, err, srunAdvice)
		}
		return job, nil
	}
	return nil, fmt.Errorf("srun started %d tasks with no way to reach each other. %s. %s", tasks, srunAdvice, aloneAdvice)
}

// usesPlugin reports whether an MPI plugin serves this step, and not just an outer one. Where Slurm
// does not name the plugin, the variable in which the plugin names its step tells.
func usesPlugin(env Env, plugin, stepVariable string) bool {
	if named := env.Get("SLURM_MPI_TYPE"); named != "" {
		return strings.HasPrefix(named, plugin) && env.Get(stepVariable) != ""
	}
	return strings.HasSuffix(env.Get(stepVariable), "."+env.Get("SLURM_STEP_ID"))
}

// joinByLibrary falls back on the libpmi beside the named library, because libpmi2 and libpmix need
// a plugin that this step lacks.
func joinByLibrary(env Env, tasks int, watch boot.Watch) (boot.Job, error) {
	named := env.Get(libraryVariable)
	folder, _ := filepath.Split(named)
	library, err := loadFirst(libpmi.Load, named, folder+"libpmi.so.0", folder+"libpmi.so")
	if err != nil {
		return nil, fmt.Errorf("plain srun needs Slurm's libpmi (%w)", err)
	}
	return library.Join(tasks, watch, env)
}
