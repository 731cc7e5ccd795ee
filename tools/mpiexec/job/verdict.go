package job

import (
	"slices"

	"golang.org/x/sys/unix"
)

// A report is the first failure on one host.
type report struct {
	Host        int
	Status      int
	Text        string
	Kind        kind
	ChoseStatus bool // the rank picked a failing status itself, as a signal handler may

	awaited     bool // only the Host is known so far
	afterSignal bool // it followed a signal that mpiexec passed on
}

type kind int

const (
	rankEnded      kind = iota
	rankLeft            // by exiting before MPI_Finalize
	rankAborted         // of its own accord
	rankLostPeer        // it aborted because another had gone
	launcherFailed      // a host is lost, or a program cannot be started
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
	abortStatuses := map[int]bool{}
	for _, r := range failures {
		if r.Kind == rankAborted || r.Kind == rankLostPeer {
			abortStatuses[r.Status] = true
		}
	}
	likeAnEffect := func(r *report) (score int) {
		switch {
		case r.Kind == rankLostPeer:
			score = 2
		case r.Kind == rankLeft && abortStatuses[r.Status]: // as ranks do that hear of an abort
			score = 1
		}
		if r.afterSignal {
			score += 3
		}
		return score
	}
	return slices.MinFunc(failures, func(a, b *report) int { return likeAnEffect(a) - likeAnEffect(b) })
}

// verdict returns mpiexec's exit status and its one line of explanation, which is empty after success.
func (h *head) verdict() (status int, words string) {
	first, sig := firstFailure(h.failures), h.job.shutdown.signal
	switch {
	case first == nil:
		return 0, ""
	case !first.afterSignal || first.ChoseStatus || first.Kind == launcherFailed:
		return first.Status, first.Text
	case h.signalOrigin != "":
		return signalStatus(sig), "the job was ended by " + unix.SignalName(sig) + ", sent to the agent on " + h.signalOrigin
	}
	return signalStatus(sig), "the job was ended by " + unix.SignalName(sig)
}
