package starter

import (
	"fmt"

	"dunlin/core/boot"
	"dunlin/fabric/sys/procfs"
	"dunlin/fabric/sys/settings"
)

// strangers are the signs of a launcher that has offered no way to talk to it.
var strangers = []*launcher{
	stranger("Cray's aprun", "ALPS_APP_PE", "", ""),
	stranger("Cray's PALS", "PALS_RANKID", "", "add --pmi=pmix"),
	stranger("jsrun", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", ""),
	stranger("Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "add -o pmi=simple"),
	stranger("MVAPICH's mpirun_rsh", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "use mpiexec.hydra"),
	stranger("a launcher", "PMI_RANK", "PMI_SIZE", "let PMI_FD or DUNLIN_LAUNCHER reach the program"),
	stranger("a launcher", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "let the PMIX_ variables reach the program"),
}

// stranger describes a launcher by its variables for the rank and, if it has one, the job's size.
func stranger(name, rank, size, remedy string) *launcher {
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
