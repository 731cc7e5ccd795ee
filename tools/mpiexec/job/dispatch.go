package job

import (
	"errors"

	"dunlin/tools/mpiexec/failure"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/pmiserver"
	"dunlin/tools/mpiexec/relay"
	"dunlin/tools/mpiexec/remote"
	"dunlin/tools/mpiexec/tree"
)

// execute carries out a command on this host, and passes it to the branches that it concerns.
func (s *supervisor) execute(command any) {
	isForHere := func(host int) bool {
		if host != s.host.Index {
			s.tree.Route(host, command)
		}
		return host == s.host.Index
	}
	switch m := command.(type) {
	case message.Setup:
		s.parent.StartHeartbeats(m.Job.Command.Launch.DeadAfter)
		m.Job.Inheritance.Apply()
		s.prepare(m, uplink{s}, uplink{s})
	case message.Ping:
		s.Notify(message.Pong{})
	case message.GetReply:
		s.store.Found(m.Key, m.Value, m.Found)
	case message.BarrierOut:
		s.store.Release(m.World)
	case message.Input:
		if isForHere(m.Host) {
			s.ranks.WriteInput(m.Data)
		}
	case message.OutputAck:
		if isForHere(m.Source.Host) {
			s.outputAcks[m.Source] <- m.Open
		}
	case message.SpawnReply:
		if isForHere(m.Host) {
			s.ranks.AnswerSpawn(m)
		}
	case message.NameReply:
		if isForHere(m.Host) {
			s.ranks.AnswerName(m)
		}
	default:
		s.tree.Broadcast(command)
		s.executeBroadcast(command)
	}
}

func (s *supervisor) executeBroadcast(command any) {
	switch m := command.(type) {
	case message.Start:
		if !s.ranks.ShuttingDown() {
			s.ranks.Start()
			s.signals.catchIgnored()
		}
	case message.Signal:
		s.forward(m.Signal)
	case message.Interrupt:
		s.ranks.Interrupt(m.Signal)
	case message.EndGrace:
		s.ranks.EndGrace()
	case message.Shutdown:
		s.ranks.Shutdown(m.Delay)
	case message.Joined:
		s.ranks.SetWorlds(m.Worlds)
	case message.StatusRequest:
		s.ranks.ReportStatus(m.ID)
	case message.Finish:
		s.ranks.Finish(m.CutShort)
	}
}

// Receive handles a branch's event, or passes it up.
func (s *supervisor) Receive(b *tree.Branch, event any) {
	switch m := event.(type) {
	case message.Put:
		s.store.Put(m.Key, m.Value)
	case message.Get:
		s.store.Get(m.Key, func(value string, found bool) { b.Send(message.GetReply{Key: m.Key, Value: value, Found: found}) })
	case message.BarrierIn:
		s.store.Barrier(m.World, func() { b.Send(message.BarrierOut(m)) })
	case message.Joined:
		s.ranks.ReportWorlds(m.Worlds)
	case message.Signalled:
		if s.isStartingStep() {
			s.tree.Fail(b, errors.New("the step was ended"))
		} else {
			s.Notify(m)
		}
	default:
		s.Notify(event)
	}
}

// Notify sends an event towards the head.
func (s *supervisor) Notify(event any) {
	if s.head != nil {
		s.head.handle(event)
	} else {
		s.parent.Send(message.Envelope{Body: event})
	}
}

// isStartingStep is true while srun ends all the agents if one fails. Only its output then tells which one did.
func (s *supervisor) isStartingStep() bool {
	return s.job.Command.Launch.Method == remote.Slurm && !s.ranks.Started()
}

// Lost ends the job, since a branch has failed.
func (s *supervisor) Lost(host message.Host, connected bool, cause string) {
	what := "lost " + host.Name
	if s.isStartingStep() {
		what = "cannot start by srun"
	} else if !connected {
		what = "cannot start on " + host.Name
	}
	if s.head == nil {
		what += " (from " + s.host.Name + ")" // the user may never have tried ssh between those two
	}
	s.Notify(failure.Report{Host: host.Index, Status: 1, Text: what + ": " + cause, Kind: failure.HostLost})
	s.ranks.BeginShutdown(0)
}

// An uplink is an agent's relay.Destination and pmiserver.Upstream. It turns their calls into events.
type uplink struct{ s *supervisor }

func (u uplink) Put(key pmiserver.Key, value string) { u.s.Notify(message.Put{Key: key, Value: value}) }
func (u uplink) Fetch(key pmiserver.Key)             { u.s.Notify(message.Get{Key: key}) }
func (u uplink) Arrive(world int)                    { u.s.Notify(message.BarrierIn{World: world}) }
func (u uplink) EndStream(from relay.Source)         { u.s.Notify(message.Output{Source: from}) }

// Write waits for the head, so a slow reader holds up the ranks that write, and never the link.
func (u uplink) Write(from relay.Source, text []byte) bool {
	open := make(chan bool, 1)
	u.s.Post(func() {
		u.s.outputAcks[from] = open
		u.s.Notify(message.Output{Source: from, Text: text})
	})
	return <-open
}
