package procfs

import "golang.org/x/sys/unix"

// AllowedCPUs returns the numbers of the CPUs that this thread may use, or nil if it cannot tell.
func AllowedCPUs() (ids []int) {
	var mask unix.CPUSet
	_ = unix.SchedGetaffinity(0, &mask)
	for id, count := 0, mask.Count(); len(ids) < count; id++ {
		if mask.IsSet(id) {
			ids = append(ids, id)
		}
	}
	return ids
}
