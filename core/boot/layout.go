package boot

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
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

// readLayout reads a process mapping that is published under key.
func readLayout(job Job, key string) (layout, error) {
	text, err := pmi.JoinMapping(key, func(key string) (string, error) { return job.Get(0, key) })
	if err != nil {
		return nil, err
	}
	hosts, err := pmi.ParseMapping(text, job.Size())
	return newLayout(hosts), err
}

// surveyLayout is collective, for launchers that publish no mapping. Only rank 0 reads every
// rank's host name, so the launcher's work grows with the job and not with its square.
func surveyLayout(job Job) (layout, error) {
	const mappingKey = "dunlin-mapping"
	hostKey := func(rank int) string { return fmt.Sprint("dunlin-host-", rank) }
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return nil, fmt.Errorf("reading the host's name: %w", err)
	}
	name := "@" + unix.ByteSliceToString(system.Nodename[:]) // a value cannot be empty
	if err := errors.Join(job.Put(hostKey(job.Rank()), name), job.Barrier()); err != nil {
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
	return readLayout(job, mappingKey)
}
