// Package failure decides which of a job's failures was the cause, and so mpiexec's exit status and message.
package failure

import "dunlin/core/diag"

// A Report is the first failure on one host.
type Report struct {
	Host        int
	Status      int
	Text        string
	Kind        Kind
	ChoseStatus bool // the rank picked a failing status itself, as a signal handler may
	LostPeer    bool // it stopped only because another had gone
}

// A Kind says what has failed.
type Kind int

// The kinds. The last two concern no rank.
const (
	RankEnded      Kind = iota
	RankLeft            // by exiting before MPI_Finalize
	RankAborted         // by MPI_Abort or a fatal error
	LauncherFailed      // as when a program cannot be started
	HostLost
)

// A PostMortem describes a host's ranks as they were before mpiexec began to end them.
type PostMortem struct {
	Host  int
	Ranks []diag.RankSummary

	// Rank and Death are of the host's Report, if that is about a rank.
	Rank  int
	Death *diag.Death
}

// TimeoutStatus is the exit status after -timeout. It is ETIMEDOUT, as in Open MPI.
const TimeoutStatus = 110
