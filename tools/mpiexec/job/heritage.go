package job

import (
	"os/signal"

	"golang.org/x/sys/unix"
)

// A heritage is what a child would get from mpiexec, and a rank on another host must be given.
type heritage struct {
	Umask   int
	Ignored []unix.Signal
	Limits  map[int]uint64 // the soft ones
}

var passedLimits = []int{
	unix.RLIMIT_AS, unix.RLIMIT_CORE, unix.RLIMIT_CPU, unix.RLIMIT_DATA, unix.RLIMIT_FSIZE,
	unix.RLIMIT_MEMLOCK, unix.RLIMIT_NOFILE, unix.RLIMIT_STACK,
}

func bequeath(withLimits bool) heritage {
	h := heritage{Umask: currentUmask(), Limits: map[int]uint64{}}
	for _, sig := range endingSignals {
		if signal.Ignored(sig) {
			h.Ignored = append(h.Ignored, sig.(unix.Signal))
		}
	}
	for _, resource := range passedLimits {
		var limit unix.Rlimit
		if withLimits && unix.Getrlimit(resource, &limit) == nil {
			h.Limits[resource] = limit.Cur
		}
	}
	return h
}

// assume takes the heritage on, as far as this host's hard limits allow.
func (h heritage) assume() {
	unix.Umask(h.Umask)
	for _, sig := range h.Ignored {
		signal.Ignore(sig)
	}
	for resource, wanted := range h.Limits {
		var limit unix.Rlimit
		// A login node's small allowance of locked memory would only break the network adapter.
		if unix.Getrlimit(resource, &limit) == nil && (resource != unix.RLIMIT_MEMLOCK || wanted > limit.Cur) {
			limit.Cur = min(wanted, limit.Max)
			_ = unix.Setrlimit(resource, &limit) // cannot fail below the hard limit
		}
	}
}
