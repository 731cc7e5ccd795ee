package diagnosis

import (
	"fmt"
	"os"
	"slices"
	"time"

	"dunlin/core/p2p"
	"dunlin/core/profile"
	"dunlin/fabric"
	"dunlin/fabric/sys/mem"
)

// A Profiler is a front end that can time calls.
type Profiler interface {
	// Profile has calls timed into the profile.Table at an address, from the next Host.Started on.
	Profile(table uintptr)
	FunctionName(function int) string
}

// startProfile comes between making the engine and any traffic.
func (p *Part) startProfile() {
	job := p.inst.Connection.Job
	if p.Profiler == nil || p.inst.Host.Get(profile.Variable) == "" || !job.Launched() {
		return
	}
	host, _ := os.Hostname()
	p.profile = profile.Start(job.Rank(), job.Size(), host, p.Profiler.FunctionName, job.Put)
	p.inst.Engine.Observer.Traffic = func(to fabric.Peer) *p2p.Traffic { return (*p2p.Traffic)(&p.profile.Sent[to]) }
	p.Profiler.Profile(mem.StaticAddr(p.profile.Table))
}

// profileFinalBarrier counts the wait in the last barrier, which shows imbalance, and not its messages.
func (p *Part) profileFinalBarrier() (end func()) {
	if p.profile == nil {
		return func() {}
	}
	start, sent := time.Now(), slices.Clone(p.profile.Sent)
	return func() {
		copy(p.profile.Sent, sent)
		if p.inst.Calling != nil {
			p.profile.Add(p.inst.Calling.Name(), p.inst.Calling.Caller(), time.Since(start))
		}
	}
}

func (p *Part) publishProfile(state profile.State) {
	if p.profile == nil {
		return
	}
	// After an abort mpiexec may have stopped listening. It says which ranks it lacks.
	if err := p.profile.Publish(state); err != nil && state == profile.Finalized {
		p.inst.Say(fmt.Sprint("cannot send mpiexec the profile: ", err))
	}
}
