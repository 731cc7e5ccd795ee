package local

import (
	"fmt"

	"dunlin/fabric/sys/limit"
	"dunlin/fabric/sys/settings"
	"dunlin/tools/mpiexec/foreign"
	"dunlin/tools/mpiexec/message"
)

// reportLibrary lets the head find a job in which some ranks run on Dunlin and others on a foreign MPI.
func (rs *Ranks) reportLibrary(r *rank) {
	if library := (message.Library{World: r.joins, Foreign: r.mpi.foreign}); !rs.libraries[library] {
		rs.libraries[library] = true
		library.Rank = r.number
		rs.owner.Notify(library)
	}
}

// watchForForeignMPI watches only the host's first rank of each program, since the others are like it.
func (rs *Ranks) watchForForeignMPI(r *rank) {
	if p := r.program; rs.job.Size > 1 && !p.watched && !p.alone() {
		p.watched = true
		r.watcher = foreign.Watch(r.child.pid, p.spec.Path, p.spec.Args, func(found foreign.Finding) {
			rs.notifyLater(rs.unjoined(r, found, false))
		})
	}
}

// reportUnjoined runs outside the event loop, because it may read the program's file.
func (rs *Ranks) reportUnjoined(ranks []*rank) {
	for _, r := range ranks {
		if r.watcher == nil {
			continue
		}
		select {
		case found, ok := <-r.watcher.Finish():
			if ok {
				rs.notifyLater(rs.unjoined(r, found, true))
			}
		case <-limit.NewTimer(readLimit).C:
		}
	}
}

func (rs *Ranks) unjoined(r *rank, found foreign.Finding, final bool) message.Unjoined {
	effect := "If it has called MPI_Init, it has run as a job of one"
	if found.CannotJoin {
		effect = "So each of its processes that calls MPI_Init is a job of one"
	}
	text := fmt.Sprintf("rank %d on %s has not joined the job: %s %s. %s. If that is meant, set %s=1 for mpiexec",
		r.number, rs.host.Name, found.Program, found.Why, effect, settings.Alone.Name)
	return message.Unjoined{Text: text, Finding: found, Final: final}
}
