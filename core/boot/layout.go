package boot

import (
	"errors"
	"fmt"
	"os"

	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/procfs"
)

// A layout holds the host of each rank.
type layout []int32

// newLayout numbers hosts in the order of their lowest ranks, whatever the launcher calls them.
func newLayout[Name comparable](hosts []Name) layout {
	numbers := map[Name]int32{}
	l := make(layout, len(hosts))
	for rank, name := range hosts {
		if _, seen := numbers[name]; !seen {
			numbers[name] = int32(len(numbers))
		}
		l[rank] = numbers[name]
	}
	return l
}

func (l layout) Host(rank int) int { return int(l[rank]) }

func parseLayout(mapping string, size int) (layout, error) {
	hosts, err := pmi.ParseMapping(mapping, size)
	return newLayout(hosts), err
}

// gatherLayout is collective, for launchers that publish no mapping. Only rank 0 reads every
// rank's host, so the launcher's work grows with the job and not with its square.
func gatherLayout(job Job) (layout, error) {
	const mappingKey = "dunlin-mapping"
	hostKey := func(rank int) string { return fmt.Sprint("dunlin-host-", rank) }
	if err := errors.Join(job.Put(hostKey(job.Rank()), hostIdentity()), job.Barrier()); err != nil {
		return nil, err
	}
	if job.Rank() == 0 {
		names := make([]string, job.Size())
		for rank := range names {
			var err error
			if names[rank], err = job.Get(rank, hostKey(rank)); err != nil {
				return nil, err
			}
		}
		hosts := make([]int, len(names))
		for rank, host := range newLayout(names) {
			hosts[rank] = int(host)
		}
		for key, value := range pmi.SplitMapping(mappingKey, pmi.FormatMapping(hosts)) {
			if err := job.Put(key, value); err != nil {
				return nil, err
			}
		}
	}
	if err := job.Barrier(); err != nil {
		return nil, err
	}
	mapping, err := pmi.JoinMapping(mappingKey, func(key string) (string, error) { return job.Get(0, key) })
	if err != nil {
		return nil, err
	}
	return parseLayout(mapping, job.Size())
}

// hostIdentity has three parts because machines can share a name, and containers on one kernel can too.
// Those that can be read are enough.
func hostIdentity() string {
	name, _ := os.Hostname()
	return name + "@" + procfs.BootID() + procfs.Namespace("net")
}
