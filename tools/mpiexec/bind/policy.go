// Package bind decides which CPUs each rank may run on.
package bind

import (
	"errors"
	"strconv"
	"strings"
)

// A Policy is a value of -bind-to.
type Policy int

// The policies. All but the first two give each rank a unit of that kind.
const (
	Auto Policy = iota // an equal share of the cores, unless that could hurt
	None
	HardwareThread
	Core
	L2Cache
	L3Cache
	NUMA
	Socket
)

// ParsePolicy accepts the names that Hydra, Intel MPI and Open MPI use.
func ParsePolicy(name string) (Policy, error) {
	policy, ok := map[string]Policy{
		"auto": Auto, "none": None, "board": None, "machine": None,
		"hwthread": HardwareThread, "rr": HardwareThread, "core": Core, "l1cache": Core, "cache1": Core,
		"l2cache": L2Cache, "cache2": L2Cache, "l3cache": L3Cache, "cache3": L3Cache, "cache": L3Cache,
		"numa": NUMA, "socket": Socket, "sock": Socket, "package": Socket,
	}[strings.ToLower(name)]
	if !ok {
		return Auto, errors.New("expected auto, none, hwthread, core, l2cache, l3cache, numa or socket")
	}
	return policy, nil
}

// Options say how to bind the ranks of one host.
type Options struct {
	Policy Policy
	Width  int // how many units each rank gets; 0 means one
	// Spread is the unit, larger than a core, among which the ranks are divided first; Auto if none is.
	Spread Policy
	Cyclic bool // neighbouring ranks go to different units of Spread
	// Units is how many of Spread the ranks were counted for, or 0.
	Units  int
	Only   []int   // the CPUs to choose from; nil: all that are allowed
	Listed [][]int // each rank's CPUs, repeating, in place of all the above
	Report bool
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
