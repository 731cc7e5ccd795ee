package job

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A report is the first failure on one host.
type report struct {
	Host        int
	Status      int
	Text        string
	Kind        kind
	ChoseStatus bool // the rank picked a failing status itself, as a signal handler may
	LostPeer    bool // it stopped only because another had gone

	awaited     bool // only the Host is known so far
	afterSignal bool // it followed a signal that mpiexec passed on
}

type kind int

const (
	rankEnded      kind = iota
	rankLeft            // by exiting before MPI_Finalize
	rankAborted         // by MPI_Abort or a fatal error
	launcherFailed      // as when a program cannot be started
	hostLost
)

// file puts a report in the place that was kept for it, if there is one.
func (h *head) file(r report) {
	for _, kept := range h.failures {
		if kept.awaited && kept.Host == r.Host {
			r.afterSignal = kept.afterSignal
			*kept = r
			return
		}
	}
	r.afterSignal = h.job.shutdown.signal != 0
	h.failures = append(h.failures, &r)
}

// firstFailure returns nil if there is none. Ranks talk faster than agents do, so news of a failure can
// come after news of those that it has caused on other hosts. Of those least like an effect, the earliest counts.
func firstFailure(failures []*report) *report {
	failures = slices.DeleteFunc(slices.Clone(failures), func(r *report) bool { return r.awaited })
	if len(failures) == 0 {
		return nil
	}
	abortStatuses, anyLost := map[int]bool{}, false
	for _, r := range failures {
		if r.Kind == rankAborted {
			abortStatuses[max(r.Status, 1)] = true // leaving with 0 counts as 1
		}
		anyLost = anyLost || r.Kind == hostLost
	}
	likeAnEffect := func(r *report) (score int) {
		// Ranks that hear of an abort leave with its status, and those that lose a host stop with 1.
		if r.Kind == rankLeft && abortStatuses[r.Status] || r.Kind == rankAborted && r.Status == 1 && anyLost {
			score = 1
		}
		if r.LostPeer {
			score = 1
		}
		if r.afterSignal {
			score += 2
		}
		return score
	}
	return slices.MinFunc(failures, func(a, b *report) int { return likeAnEffect(a) - likeAnEffect(b) })
}

// verdict returns mpiexec's exit status and its one line of explanation, which is empty after success.
func (h *head) verdict() (status int, words string) {
	status, words = h.cause()
	if len(h.stuck) == 0 {
		return status, words
	}
	words += "; the agent did not answer on " + listSome(h.stuck) + ", so ranks may be left there"
	return max(status, 1), strings.TrimPrefix(words, "; ")
}

func (h *head) cause() (status int, words string) {
	first, sig := firstFailure(h.failures), h.job.shutdown.signal
	switch {
	case first == nil && (sig == 0 || len(h.stuck) == 0):
		return 0, ""
	case first != nil && (!first.afterSignal || first.ChoseStatus || first.Kind >= launcherFailed):
		return first.Status, first.Text
	case h.signalOrigin != "":
		return signalStatus(sig), "the job was ended by " + unix.SignalName(sig) + ", sent to the agent on " + h.signalOrigin
	}
	return signalStatus(sig), "the job was ended by " + unix.SignalName(sig)
}
