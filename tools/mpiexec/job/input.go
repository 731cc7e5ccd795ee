package job

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/relay"
)

func (j *job) readsStdin(rank int) bool {
	return j.Command.Stdin.All || slices.Contains(j.Command.Stdin.Ranks, rank)
}

// ownsStdin reports whether a rank that reads stdin is the only one, and is mpiexec's own child.
func (j *job) ownsStdin(rank int) bool {
	return j.head != nil && j.byNumber[rank] != nil && len(j.Command.Stdin.Ranks) == 1
}

func (j *job) openInput(rank int) (int, error) {
	switch {
	case !j.readsStdin(rank):
		return unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	case j.ownsStdin(rank):
		return relay.Input(unix.Stdin)
	}
	return j.feed.Attach()
}

func (j *job) takeInput(data []byte) {
	go func() {
		answer := inputTaken{j.host.Index, j.feed.Write(data)}
		j.post(func() { j.tell(answer) })
	}()
}

func (h *head) startInput() {
	j := h.job
	var readers []int
	for index, placed := range h.layout.Hosts {
		if slices.ContainsFunc(placed.Ranks, func(r place.Rank) bool { return j.readsStdin(r.Number) && !j.ownsStdin(r.Number) }) {
			readers = append(readers, index)
		}
	}
	if readers == nil {
		return
	}
	stdin, err := relay.Input(unix.Stdin)
	if err != nil {
		j.abandon(err)
		return
	}
	h.taken = make(chan inputTaken, len(readers))
	go h.copyInput(stdin, readers)
}

// copyInput reads on only when every host has taken the last piece.
func (h *head) copyInput(stdin int, readers []int) {
	defer unix.Close(stdin)
	for len(readers) > 0 {
		data := relay.Read(stdin)
		for _, index := range readers {
			h.job.post(func() { h.job.obey(input{index, data}) })
		}
		var remaining []int
		for range readers {
			if answer := <-h.taken; answer.Open {
				remaining = append(remaining, answer.Host)
			}
		}
		readers = remaining
	}
}
