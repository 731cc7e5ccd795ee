// Package bind decides which CPUs each rank may run on.
package bind

import (
	"errors"
	"strconv"
	"strings"
)

// A Policy is a value of -bind-to.
type Policy int

// The policies. All but the first two give each rank one unit of that kind.
const (
	Auto Policy = iota // an equal share of the cores, unless that could hurt
	None
	HardwareThread
	Core
	NUMA
	Socket
)

// ParsePolicy accepts the names that Hydra and Open MPI use.
func ParsePolicy(name string) (Policy, error) {
	policy, ok := map[string]Policy{
		"auto": Auto, "none": None, "hwthread": HardwareThread, "core": Core,
		"numa": NUMA, "socket": Socket, "package": Socket,
	}[strings.ToLower(name)]
	if !ok {
		return Auto, errors.New("expected auto, none, hwthread, core, numa or socket")
	}
	return policy, nil
}

var threadVariables = []string{
	"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS",
	"NUMBA_NUM_THREADS", "JULIA_NUM_THREADS",
}

// ThreadsWanted returns the most threads that a rank's environment asks any runtime for.
func ThreadsWanted(env map[string]string) int {
	most := 1
	for _, name := range threadVariables {
		threads := 1
		// A list gives the size of each level of nested teams.
		for level := range strings.SplitSeq(env[name], ",") {
			if n, err := strconv.ParseUint(strings.TrimSpace(level), 10, 31); err == nil && n > 0 {
				threads = min(threads*int(n), 1<<30)
			}
		}
		most = max(most, threads)
	}
	return most
}
