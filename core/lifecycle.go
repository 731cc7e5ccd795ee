package core

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"dunlin/core/connect"

	"dunlin/core/boot"
	"dunlin/core/comm"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/handle"
	"dunlin/core/p2p"
	"dunlin/core/profile"
	"dunlin/core/std"
	"dunlin/fabric"
	"dunlin/fabric/sys/settings"
)

// MPI_Init and each session are users of one instance. The first of them joins the job, which a
// process does only once: a Slurm step allows no more. So the job is left only when no further user
// can come, which is in MPI_Finalize unless some rank has to do with sessions, and otherwise at exit.

// Init implements MPI_Init.
func (p *Process) Init() error {
	_, err := p.InitThread(std.THREAD_SINGLE)
	return err
}

// InitThread implements MPI_Init_thread.
func (p *Process) InitThread(required int) (provided int, err error) {
	switch {
	case p.worldPhase == running:
		return 0, errs.New(std.ERR_OTHER, "MPI is already initialised")
	case p.worldPhase == finished || p.phase == finished:
		return 0, errs.New(std.ERR_OTHER, "MPI cannot be initialised again after MPI_Finalize")
	case required == Invalid:
		return 0, errs.Arg(std.ERR_ARG, "required", "not a thread level")
	}
	if p.phase == unstarted {
		if err := p.join(p.connect); err != nil {
			return 0, err
		}
	}
	p.worldPhase, p.worldLevel, p.worldThread = running, required, p.thread()
	p.addUser(required)
	if err := p.open(); err != nil {
		return 0, err
	}
	p.Comms.Define(std.COMM_WORLD, p.world)
	p.Comms.Define(std.COMM_SELF, p.self)
	p.Infos.Get(std.INFO_ENV).Info = p.describeEnvironment(true)
	p.host.Reached(Initialized)
	return required, p.meetParents()
}

// join makes the process a rank, and defines what needs no other rank.
func (p *Process) join(open func(connect.Alarms) error) error {
	if p.connection != nil {
		return errs.New(std.ERR_OTHER, "an earlier attempt to start MPI failed")
	}
	p.settleCvars()
	budget, budgetErr := settings.UnexpectedMiB.Read(p.host.Get)
	spin, spinErr := settings.SpinMicroseconds.Read(p.host.Get)
	debugLevel, debugErr := settings.DebugLevel(p.host.Get)
	stay, stayErr := settings.LateSessions.Read(p.host.Get)
	if err := open(connect.Alarms{
		Joined: func(c *connect.Connection) { p.connection = c; p.introduce(c.Job, boot.SpawnInfoOf(c.Job).Socket) }, Fail: p.fail, Warn: p.say,
	}); err != nil {
		return err
	}
	if err := firstError(budgetErr, spinErr, debugErr, stayErr, settings.CheckAll(p.host.Get), p.readCheckSettings()); err != nil {
		return err
	}
	p.debugLevel, p.budget, p.spin = debugLevel, budget<<20, time.Duration(spin)*time.Microsecond
	p.staying = stay == 1
	p.defineDatatypes()
	p.defineOps()
	p.defineEnvironment()
	p.defineWindowKeys()
	p.Groups.Define(std.GROUP_EMPTY, &Group{id: std.GROUP_EMPTY, Group: group.New(nil)})
	p.Messages.Define(std.MESSAGE_NO_PROC, &Message{id: std.MESSAGE_NO_PROC})
	p.phase = idle
	return nil
}

func (p *Process) connect(alarms connect.Alarms) (err error) {
	p.connection, err = p.host.Connect(alarms)
	return err
}

// connectInBackground returns once the launcher has answered. That happens on the calling thread, which may hold
// the dynamic loader's lock.
func (p *Process) connectInBackground(alarms connect.Alarms) error {
	note := alarms.Joined
	alarms.Joined = func(c *connect.Connection) {
		note(c)
		c.OpenInBackground(alarms.Fail)
	}
	return p.connect(alarms)
}

// open waits for the fabrics, and starts the traffic if this is the first to need it.
func (p *Process) open() (err error) {
	if p.engine == nil && p.connection.InBackground() {
		p.Unlocked(p.connection.Await)
	}
	if p.engine != nil {
		return nil
	}
	p.debugStart()
	p.watchNeighbour()
	p.engine = p2p.New(p2p.Config{
		Fabric: p.connection.Fabric, Peers: p.connection.Job.Size(), Shared: &p.shared,
		WaitPolicy: p.waitPolicy(p.spin), Budget: p.budget,
		Calling: &p.Calling, Aborted: p.leave,
		Lost: func(peer fabric.Peer, cause error) {
			p.fail(fmt.Errorf("cannot talk to %s: %w", p.NameOf(peer), cause))
		},
	})
	p.startChecks()
	p.startProfile()
	if p.world, err = p.defineComm(std.COMM_WORLD, group.Range(p.connection.Job.Size())); err != nil {
		return err
	}
	if p.self, err = p.defineComm(std.COMM_SELF, group.New([]group.Process{p.process()})); err != nil {
		return err
	}
	p.admitCalls()
	return p.watchForDeadlock()
}

// addUser counts MPI_Init or a session. Two users know nothing of each other's threads.
func (p *Process) addUser(threadLevel int) {
	if p.users++; p.users == 1 && !p.tolerant {
		p.threadLevel, p.mainThread = max(p.threadLevel, threadLevel), p.thread()
	} else {
		p.threadLevel = std.THREAD_MULTIPLE
	}
	if p.threadLevel == std.THREAD_MULTIPLE {
		p.oneSided.Threads = true
		p.overlap.allowed.Store(true)
	}
	p.admitCalls()
}

func (p *Process) admitCalls() {
	switch {
	case p.users == 0:
	case p.engine == nil:
		p.phase = connecting
		p.host.Started()
	case p.phase != running:
		p.phase = running
		p.host.Started()
	}
}

// removeUser ends MPI_Init's use or a session's, in a process that stays in its job.
func (p *Process) removeUser() {
	if p.users--; p.users == 0 {
		p.stopRunning(idle)
		p.releaseAllKept()
		p.host.Finished()
		p.host.Reached(Idle)
	}
}

// stopRunning sends every later call through CheckRunning.
func (p *Process) stopRunning(next phase) {
	p.phase = next
	p.shared.Lock.Unbias()
}

func (p *Process) waitPolicy(polling time.Duration) p2p.WaitPolicy {
	waitPolicy := p2p.WaitPolicy{Yield: polling, Offer: p.connection.Offer, Sleep: p.host.Sleep}
	if !p.connection.Crowded {
		// Past this, a yield adds little to the wait, and helps if the host is busier than it looks.
		waitPolicy.Spin = min(polling, 50*time.Microsecond)
	}
	return waitPolicy
}

func (p *Process) process() group.Process { return group.Process(p.connection.Job.Rank()) }

func (p *Process) defineComm(id handle.ID, members *group.Group) (*Comm, error) {
	base, err := comm.Predefined(p.engine, members, p.process(), p.hostOf)
	return &Comm{id: id, Comm: base, name: std.HandleName(int(id)), errhandler: p.Errhandlers.Get(std.ERRORS_ARE_FATAL)}, err
}

// CheckRunning refuses a call that needs MPI to be initialised. Any but a query also needs the fabrics.
func (p *Process) CheckRunning(query bool) error {
	if p.phase == running {
		return nil
	}
	return p.checkPhase(query)
}

func (p *Process) checkPhase(query bool) error {
	switch {
	case p.phase == connecting && query:
		return nil
	case p.phase == connecting:
		return p.open()
	case p.worldPhase == finished:
		return errs.New(std.ERR_OTHER, "called after MPI_Finalize")
	case p.phase == unstarted:
		return errs.New(std.ERR_OTHER, "called before MPI_Init")
	}
	return errs.New(std.ERR_OTHER, "called after MPI_Session_finalize ended the last session")
}

// connected reports whether the fabrics are open and in use.
func (p *Process) connected() bool { return p.engine != nil && p.phase != finished }

// Finalize implements MPI_Finalize.
func (p *Process) Finalize() error {
	switch p.worldPhase {
	case unstarted:
		return errs.New(std.ERR_OTHER, "called before MPI_Init")
	case finished:
		return errs.New(std.ERR_OTHER, "called after MPI_Finalize")
	}
	// Libraries hang their clean-up on these, and it may still use MPI.
	for _, c := range []*Comm{p.self, p.world} {
		if err := c.attributes.Clear(c.id); err != nil {
			return err
		}
	}
	p.settleFiles()
	staying, err := p.meet(p.staying || p.host.OpensSessions())
	if err != nil {
		return err
	}
	p.worldPhase = finished
	p.host.Reached(Finalized)
	for _, c := range []*Comm{p.self, p.world} {
		p.Comms.Define(c.id, nil)
	}
	if staying {
		p.removeUser()
		return nil
	}
	return p.leaveJob()
}

// Exit runs when a process that has stayed in its job exits.
func (p *Process) Exit() error {
	if p.phase != idle {
		return nil // a later exit handler may end the session, and then this runs again
	}
	err := p.open()
	for staying := true; staying && err == nil; {
		staying, err = p.meet(false)
	}
	if err != nil {
		return err
	}
	return p.leaveJob()
}

// meet is a barrier of the whole job, and reports whether any rank wants to stay in it.
// If none does, it was the last.
func (p *Process) meet(stay bool) (anyStays bool, err error) {
	// No peer can leave before this rank enters the barrier, or without what it sends there. So once the
	// earlier calls are through, one that is refused has failed, even if nobody receives their messages.
	if p.connection.Networked {
		p.engine.Wait(p.connection.Connected)
	}
	// A rank has finished the receives that it can know of when it gets here, so after the barrier
	// nobody needs this one.
	defer p.profileMeeting()()
	p.meeting = true
	anyStays, err = p.lastBarrier(stay)
	p.meeting, p.meetings = false, p.meetings+1
	return anyStays, err
}

// leaveJob follows the last barrier.
func (p *Process) leaveJob() error {
	p.partWithJobs()
	p.engine.StopProgressThread()
	p.settleTraffic()
	p.stopRunning(finished)
	p.releaseAllKept()
	p.host.Finished()
	p.debugTraffic()
	p.publishProfile(profile.Finalized)
	err := p.connection.Fabric.Close()
	p.connection.Fabric = nil
	p.outlastSpawned()
	return errors.Join(err, p.connection.Job.Finalize())
}

// QueryThread implements MPI_Query_thread.
func (p *Process) QueryThread() (int, error) {
	if p.worldPhase == running {
		return p.worldLevel, nil
	}
	return p.threadLevel, nil
}

// IsThreadMain implements MPI_Is_thread_main.
func (p *Process) IsThreadMain() (bool, error) {
	return p.thread() == cmp.Or(p.worldThread, p.mainThread), nil
}
