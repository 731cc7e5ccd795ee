package job

import (
	"time"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/clock"
	"dunlin/tools/mpiexec/local"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/pmiserver"
	"dunlin/tools/mpiexec/relay"
	"dunlin/tools/mpiexec/tree"
)

// A supervisor is the event loop of mpiexec or of an agent. Only the loop's goroutine touches it and its parts.
// The others use Post.
type supervisor struct {
	job  *message.Job
	host message.Host

	head   *head         // in mpiexec itself
	parent *message.Link // in an agent
	tree   *tree.Tree
	ranks  *local.Ranks
	store  *pmiserver.Store

	clock      *clock.Clock
	calls      chan func()
	signals    signals
	outputAcks map[relay.Source]chan bool // for an agent's writes that wait for the head

	reported message.Stage // the last that the whole subtree was said to have reached
	exit     *int          // the status, once it is time to return
}

func newSupervisor() *supervisor {
	s := &supervisor{clock: clock.New(), calls: make(chan func(), 64), outputAcks: map[relay.Source]chan bool{}}
	s.ranks = local.New(s, s.clock)
	return s
}

// prepare starts the agents below, and gets this host's ranks ready. upstream is nil in mpiexec itself.
func (s *supervisor) prepare(setup message.Setup, output relay.Destination, upstream pmiserver.Upstream) {
	s.job, s.host = setup.Job, setup.Host
	s.signals.catch()
	s.ranks.Prepare(s.job, s.host, s.head == nil, output)

	var err error
	s.tree, err = tree.Start(s, s.job, setup.Below)
	s.store = pmiserver.NewStore(s.job.Mapping, len(s.host.Ranks)+s.tree.Len(), upstream)
	if err == nil {
		err = s.ranks.Plan(s.store)
	}
	if err != nil {
		s.ranks.Fail(err)
	}
}

// Post has the loop make a call.
func (s *supervisor) Post(call func()) { s.calls <- call }

// loop returns the exit status.
func (s *supervisor) loop() int {
	timer := time.NewTimer(0)
	for s.exit == nil {
		select {
		case <-s.ranks.Requests():
			s.ranks.Serve()
		case <-s.signals.children:
			s.ranks.Reap()
		case <-s.ranks.ProcessEnded():
			s.ranks.CheckProcesses()
		case sig := <-s.signals.received:
			s.onSignal(sig.(unix.Signal))
		case call := <-s.calls:
			call()
		case <-timer.C:
		}
		for again := s.exit == nil; again; again = s.reportStage() {
			now := s.clock.Now()
			if next := s.checkDeadlines(now); !next.IsZero() {
				timer.Reset(min(next.Sub(now), limit.Step))
			} else if sample := s.ranks.NextSample(); !sample.IsZero() {
				timer.Reset(time.Until(sample))
			}
		}
	}
	return *s.exit
}

// checkDeadlines does what is due, and returns the time of the next deadline, or zero.
func (s *supervisor) checkDeadlines(now time.Time) time.Time {
	next := s.ranks.CheckDeadlines(now)
	if s.ranks.Killed() {
		next = clock.Earliest(next, s.tree.Ping(now))
	}
	if s.head != nil {
		next = clock.Earliest(next, s.head.checkDeadlines(now))
		next = clock.Earliest(next, s.ranks.ShutdownDeadline()) // the head may just have begun one
	}
	return clock.Earliest(next, s.ranks.CheckIdle(now))
}

// reportStage sends message.Reached if this host and all those below it have reached a new stage.
func (s *supervisor) reportStage() (advanced bool) {
	stage := s.reported
	for stage < s.ranks.Stage() && s.tree.Reached(stage+1) {
		stage++
	}
	if stage == s.reported {
		return false
	}
	s.reported = stage
	s.Notify(message.Reached{Stage: stage})
	return true
}

// ShuttingDown implements local.Owner.
func (s *supervisor) ShuttingDown() { s.tree.DropUnconnected() }

// loseParent is also how an agent that is done learns that its last message has arrived.
func (s *supervisor) loseParent() {
	if s.reported == message.Done {
		s.tree.Close()
	}
	s.ranks.Release(true)
	s.exit = new(0) // a failure would make srun end the others before they have cleaned up
}
