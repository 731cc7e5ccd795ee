package starter

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"dunlin/core/boot"
	"dunlin/fabric/sys/procfs"
)

// watchJob is for a launcher that tells nothing of the other ranks. parent is its process on this host.
func watchJob(env Env, parent procfs.Process) boot.Watch {
	return boot.Watch{Token: fmt.Sprintf("%d-%.20s.%.20s", parent.ID, env.Get("SLURM_JOB_ID"), env.Get("SLURM_STEP_ID"))}
}

// watchStep knows which of the step's tasks on this node have ended, if it can see the daemon that started them.
func watchStep(env Env, daemon procfs.Process) boot.Watch {
	s := step{job: env.Get("SLURM_JOB_ID"), id: env.Get("SLURM_STEP_ID"), daemon: daemon, ranks: strings.Split(env.Get("SLURM_GTIDS"), ",")}
	s.ownTask, _ = strconv.Atoi(env.Get(taskVariable))
	watch := watchJob(env, daemon)
	watch.Awaited = fmt.Sprintf(" (step %s.%s, on %s)", s.job, s.id, env.Get("SLURM_STEP_NODELIST"))
	watch.Advice = ". If srun has reported the end of a task, cancel the step: srun -K does so by itself"
	if strings.HasPrefix(daemon.Name, stepDaemon) {
		watch.Dead = s.dead
	}
	return watch
}

// A step is the part of one that runs on this node.
type step struct {
	job, id string
	daemon  procfs.Process
	ranks   []string
	ownTask int
}

// dead counts the daemon's children. It starts them all before any runs.
func (s step) dead() string {
	tasks := s.daemon.Children()
	if len(tasks) >= len(s.ranks) || !slices.Contains(tasks, s.ownTask) {
		return ""
	}
	// A task may have left its program running in the background.
	unseen := slices.Clone(s.ranks)
	for p := range procfs.All {
		if env := p.Environment(); env["SLURM_JOB_ID"] == s.job && env["SLURM_STEP_ID"] == s.id {
			unseen = slices.DeleteFunc(unseen, func(rank string) bool { return rank == env["SLURM_PROCID"] })
		}
	}
	host, _ := os.Hostname()
	switch list := strings.Join(unseen, ", "); {
	case len(unseen) == 0:
		return ""
	case len(unseen) == 1:
		return fmt.Sprintf("rank %s on %s has ended before it joined the job", list, host)
	case len(unseen) > len(s.ranks)-len(tasks): // a task that has cleared its environment is unseen too
		return fmt.Sprintf("one of ranks %s on %s has ended before it joined the job", list, host)
	default:
		return fmt.Sprintf("ranks %s on %s have ended before they joined the job", list, host)
	}
}
