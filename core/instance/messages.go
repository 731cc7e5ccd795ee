package instance

import (
	"fmt"
	"os"
	"strconv"

	"dunlin/core/boot"
	"dunlin/fabric/sys/limit"
)

// Say prints a line that names this rank. It needs no lock.
func (in *Instance) Say(message string) {
	fmt.Fprintf(os.Stderr, "dunlin: %s%s\n", in.who(), limit.Explain(message))
}

// who starts a message with the rank, which before MPI_Init only the launcher can tell.
func (in *Instance) who() string {
	if in.Connection != nil {
		if name := boot.SpawnInfoOf(in.Connection.Job).Name; name != "" {
			return fmt.Sprintf("rank %d of spawned job %s: ", in.Rank(), name)
		}
		return fmt.Sprintf("rank %d: ", in.Rank())
	}
	if rank, err := strconv.Atoi(in.Host.Get("PMI_RANK")); err == nil {
		return fmt.Sprintf("rank %d: ", rank)
	}
	return ""
}

// WarnForJob prints a warning that every rank has cause for, on rank 0 only. It reports false
// if the process does not know its rank yet.
func (in *Instance) WarnForJob(message string) bool {
	if in.Connection != nil && in.Rank() == 0 {
		in.Say("warning: " + message)
	}
	return in.Connection != nil
}
