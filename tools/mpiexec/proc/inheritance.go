package proc

import (
	"golang.org/x/sys/unix"
)

// An Inheritance is what a child inherits from mpiexec, and so what a rank on another host must be given.
type Inheritance struct {
	Umask   int
	Ignored []unix.Signal
	Limits  map[int]uint64 // the soft ones
}

var passedLimits = []int{
	unix.RLIMIT_AS, unix.RLIMIT_CORE, unix.RLIMIT_CPU, unix.RLIMIT_DATA, unix.RLIMIT_FSIZE,
	unix.RLIMIT_MEMLOCK, unix.RLIMIT_NOFILE, unix.RLIMIT_STACK,
}

// CurrentInheritance returns this process's.
func CurrentInheritance(withLimits bool) Inheritance {
	in := Inheritance{Umask: unix.Umask(0), Ignored: Ignored(), Limits: map[int]uint64{}}
	unix.Umask(in.Umask)
	for _, resource := range passedLimits {
		var limit unix.Rlimit
		if withLimits && unix.Getrlimit(resource, &limit) == nil {
			in.Limits[resource] = limit.Cur
		}
	}
	return in
}

// Apply makes it this process's own, as far as the host's hard limits allow.
func (in Inheritance) Apply() {
	unix.Umask(in.Umask)
	Ignore(in.Ignored)
	for resource, wanted := range in.Limits {
		var limit unix.Rlimit
		// A login node's small allowance of locked memory would only break the network adapter.
		if unix.Getrlimit(resource, &limit) == nil && (resource != unix.RLIMIT_MEMLOCK || wanted > limit.Cur) {
			limit.Cur = min(wanted, limit.Max)
			_ = unix.Setrlimit(resource, &limit) // cannot fail below the hard limit
		}
	}
}
