package instance

import (
	"strings"

	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/std"
)

const (
	worldSet = "mpi://WORLD"
	selfSet  = "mpi://SELF"
	hostSet  = "dunlin://HOST"
)

// ProcessSets has the names of the process sets.
var ProcessSets = []string{worldSet, selfSet, hostSet}

// ProcessSet returns the members of one. It ignores case, as other MPIs do.
func (in *Instance) ProcessSet(name string) (*group.Group, error) {
	switch job := in.Connection.Job; {
	case strings.EqualFold(name, worldSet):
		return group.Range(job.Size()), nil
	case strings.EqualFold(name, selfSet):
		return group.New([]group.Process{in.Rank()}), nil
	case strings.EqualFold(name, hostSet):
		var near []group.Process
		for rank := range job.Size() {
			if job.Host(rank) == job.Host(job.Rank()) {
				near = append(near, group.Process(rank))
			}
		}
		return group.New(near), nil
	}
	return nil, errs.Arg(std.ERR_ARG, "pset_name", "the process sets are %s", strings.Join(ProcessSets, ", "))
}
