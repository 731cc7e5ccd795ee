// Package bind decides which CPUs each rank may run on.
package bind

import (
	"errors"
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

// An Overload says what happens if ranks that are to have CPUs of their own must share them.
type Overload int

// The choices.
const (
	WarnIfWide Overload = iota // warn only if each was to get several
	AllowOverload
	RefuseOverload
)

// Options say how to bind the ranks of one host.
type Options struct {
	Policy   Policy
	Width    int  // how many units each rank gets; 0 means one
	Forced   bool // Auto binds even where threads or other jobs would make it refrain
	ByNumber bool // neighbouring CPUs are those with neighbouring numbers
	Overload Overload

	// Spread is the unit among which the ranks are divided first; Auto if none is.
	Spread  Policy
	Step    int  // how many units of Spread count as one; 0 means one
	PerUnit int  // how many ranks fill one; 0 to give each as many
	Cyclic  bool // neighbouring ranks go to different ones

	Only     []int   // the CPUs to choose from; nil: all that are allowed
	Excluded []int   // those to leave out
	Listed   [][]int // each rank's CPUs, repeating, in place of a Policy
	ListedBy string  // the variable that gave Listed; if its CPUs cannot be had, that is only a warning
	Slots    []Slot  // likewise by the rank's number in the job, in units of the Policy
	Report   bool
}

// Restricted reports whether some CPUs are ruled out.
func (o *Options) Restricted() bool { return o.Only != nil || o.Excluded != nil }
