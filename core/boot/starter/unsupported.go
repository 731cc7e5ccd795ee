package starter

import (
	"fmt"

	"dunlin/core/boot"
	"dunlin/fabric/sys/procfs"
	"dunlin/fabric/sys/settings"
)

// unsupported lists the launchers that can be recognised, but have offered no way to talk to them.
var unsupported = []*launcher{
	unsupportedLauncher("Cray's aprun", "ALPS_APP_PE", "", ""),
	unsupportedLauncher("Cray's PALS", "PALS_RANKID", "", "add --pmi=pmix"),
	unsupportedLauncher("jsrun", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", ""),
	unsupportedLauncher("Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "add -o pmi=simple"),
	unsupportedLauncher("MVAPICH's mpirun_rsh", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "use mpiexec.hydra"),
	unsupportedLauncher("a launcher", "PMI_RANK", "PMI_SIZE", "let PMI_FD or DUNLIN_LAUNCHER reach the program"),
	unsupportedLauncher("a launcher", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "let the PMIX_ variables reach the program"),
}

// unsupportedLauncher describes a launcher by its variables for the rank and, if it has one, the job's size.
func unsupportedLauncher(name, rank, size, remedy string) *launcher {
	if remedy != "" {
		remedy = ", or " + remedy
	}
	return &launcher{[]string{rank}, func(env Env, _ procfs.Process) (boot.Job, error) {
		if size != "" && env.Get(size) == "1" {
			return nil, nil
		}
		return nil, fmt.Errorf("%s started this process (%s=%s), but left no way to reach the other ranks. "+
			"Start it with Dunlin's mpiexec%s. %s", name, rank, env.Get(rank), remedy, aloneAdvice)
	}}
}

var aloneAdvice = "To run each process as a job of its own, set " + settings.Alone.Name + "=1"
