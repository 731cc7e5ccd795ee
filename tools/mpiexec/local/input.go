package local

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/relay"
)

func (rs *Ranks) readsStdin(rank int) bool {
	return rs.job.Command.Stdin.All || slices.Contains(rs.job.Command.Stdin.Ranks, rank)
}

// NeedsStdinCopy reports whether a rank, of any host, reads stdin and cannot be handed the descriptor. Only
// mpiexec's own child can, and only if it is the one reader.
func (rs *Ranks) NeedsStdinCopy(rank int) bool {
	return rs.readsStdin(rank) && (rs.isAgent || rs.byNumber[rank] == nil || len(rs.job.Command.Stdin.Ranks) != 1)
}

func (rs *Ranks) openInput(rank int) (int, error) {
	switch {
	case rs.NeedsStdinCopy(rank):
		return rs.input.Attach()
	case rs.readsStdin(rank):
		return relay.Input(unix.Stdin)
	}
	return unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
}

// WriteInput copies a piece of stdin to the ranks that need that, and then acknowledges it.
func (rs *Ranks) WriteInput(data []byte) {
	go func() { rs.notifyLater(message.InputAck{Host: rs.host.Index, Open: rs.input.Write(data)}) }()
}
