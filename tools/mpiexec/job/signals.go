package job

import (
	"os"
	"os/signal"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/remote"
)

// signals are those that mpiexec or an agent receives.
type signals struct {
	received chan os.Signal
	children chan os.Signal // apart, so that a burst of SIGCHLD crowds out no other
	ignored  []unix.Signal  // by the caller, as under nohup
}

func (s *signals) catch() {
	s.received, s.children, s.ignored = make(chan os.Signal, 16), make(chan os.Signal, 1), proc.Ignored()
	signal.Notify(s.received, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTSTP, unix.SIGCONT)
	for _, sig := range proc.EndingSignals {
		if s.endsJob(sig) {
			signal.Notify(s.received, sig)
		}
	}
	signal.Notify(s.children, unix.SIGCHLD)
}

// catchIgnored must wait until the ranks have started, or they would not inherit the ignoring.
// Such a signal is passed on, for a program that handles it all the same.
func (s *signals) catchIgnored() {
	for _, sig := range s.ignored {
		signal.Notify(s.received, sig)
	}
}

func (s *signals) endsJob(sig unix.Signal) bool {
	return slices.Contains(proc.EndingSignals, sig) && !slices.Contains(s.ignored, sig)
}

// onSignal in an agent acts only on the signals that would end it, and on those that Slurm sends to a step's
// tasks for the sake of the ranks.
func (s *supervisor) onSignal(sig unix.Signal) {
	switch ends := s.signals.endsJob(sig); {
	case ends && s.head != nil:
		s.head.onEndingSignal(sig, "")
	case ends:
		s.Notify(message.Signalled{Host: s.host.Name, Signal: sig})
	case s.head != nil:
		s.execute(message.Signal{Signal: sig})
		s.head.spawner.signal(sig)
		if sig == unix.SIGTSTP {
			s.tree.Flush()
			stopSelf()
		}
	case s.job.Command.Launch.Method == remote.Slurm && (sig == unix.SIGUSR1 || sig == unix.SIGUSR2):
		s.forward(sig)
	}
}

func stopSelf() { _ = unix.Kill(unix.Getpid(), unix.SIGSTOP) }

func (s *supervisor) forward(sig unix.Signal) {
	if proc.IsJobControl(sig) && s.parent != nil {
		s.parent.SetPeerStopped(sig == unix.SIGTSTP)
	}
	s.ranks.Signal(sig)
}
