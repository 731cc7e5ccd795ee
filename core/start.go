package core

import (
	"time"

	"dunlin/core/args"
	"dunlin/core/boot"
	"dunlin/core/connect"
	"dunlin/core/errs"
	"dunlin/core/instance"
	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/fabric/sys/settings"
)

// MPI_Init and each session are users of one instance.Instance. The first of them joins the job, which a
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
	case p.WorldPhase() == instance.Running:
		return 0, errs.New(std.ERR_OTHER, "MPI is already initialised")
	case p.WorldPhase() == instance.Finished || p.Phase() == instance.Finished:
		return 0, errs.New(std.ERR_OTHER, "MPI cannot be initialised again after MPI_Finalize")
	case required == args.Invalid:
		return 0, errs.Arg(std.ERR_ARG, "required", "not a thread level")
	}
	if p.Phase() == instance.Unstarted {
		if err := p.join(p.connect); err != nil {
			return 0, err
		}
	}
	p.BeginWorld(required)
	p.allowThreads()
	if err := p.open(); err != nil {
		return 0, err
	}
	p.Objects.Comms.Define(std.COMM_WORLD, p.Objects.World)
	p.Objects.Comms.Define(std.COMM_SELF, p.Objects.Self)
	p.Objects.Infos.Get(std.INFO_ENV).Info = p.Environment.Describe(true)
	p.Host.Reached(instance.Initialized)
	return required, p.Dynamic.ConnectToParent()
}

// join makes the process a rank, and defines what needs no other rank.
func (p *Process) join(open func(connect.Callbacks) error) error {
	if p.Connection != nil {
		return errs.New(std.ERR_OTHER, "an earlier attempt to start MPI failed")
	}
	p.Tool.FreezeCvars()
	budget, budgetErr := settings.UnexpectedMiB.Read(p.Host.Get)
	spin, spinErr := settings.SpinMicroseconds.Read(p.Host.Get)
	debugErr := p.Diagnosis.ReadSettings()
	stay, stayErr := settings.LateSessions.Read(p.Host.Get)
	if err := open(connect.Callbacks{
		Joined: func(c *connect.Connection) {
			p.Connection = c
			p.Failure.Announce(c.Job, boot.SpawnInfoOf(c.Job).Socket)
		},
		Fail: p.Failure.Fail, Warn: p.Say,
	}); err != nil {
		return err
	}
	if err := errs.First(budgetErr, spinErr, debugErr, stayErr, settings.CheckAll(p.Host.Get), p.ReadCheckSettings()); err != nil {
		return err
	}
	p.budget, p.spin = budget<<20, time.Duration(spin)*time.Microsecond
	p.staying = stay == 1
	p.Objects.DefineConstants()
	p.Attributes.DefinePredefined(p.Errors.LastUsedCode())
	p.Joined()
	return nil
}

func (p *Process) connect(callbacks connect.Callbacks) (err error) {
	p.Connection, err = p.Host.Connect(callbacks)
	return err
}

// connectInBackground returns once the launcher has answered. That happens on the calling thread, which may hold
// the dynamic loader's lock.
func (p *Process) connectInBackground(callbacks connect.Callbacks) error {
	note := callbacks.Joined
	callbacks.Joined = func(c *connect.Connection) {
		note(c)
		c.OpenInBackground(callbacks.Fail)
	}
	return p.connect(callbacks)
}

// open waits for the fabrics, and starts the traffic if this is the first to need it.
func (p *Process) open() error {
	if p.Engine == nil && p.Connection.InBackground() {
		p.Unlocked(p.Connection.Await)
	}
	if p.Engine != nil {
		return nil
	}
	p.Diagnosis.DebugStart()
	p.Failure.WatchNeighbour()
	p.Engine = p2p.New(p2p.Config{
		Fabric: p.Connection.Fabric, Peers: p.Connection.Job.Size(), Shared: &p.Shared,
		WaitPolicy: p.waitPolicy(p.spin), Budget: p.budget,
		Calling: &p.Calling, Aborted: p.Failure.FollowAbort, Lost: p.Failure.Lost,
	})
	p.Diagnosis.Start()
	if err := p.Objects.MakeWorld(); err != nil {
		return err
	}
	p.AdmitCalls()
	return p.Diagnosis.WatchForDeadlock()
}

func (p *Process) waitPolicy(polling time.Duration) p2p.WaitPolicy {
	policy := p2p.WaitPolicy{Yield: polling, Offer: p.Connection.Yield, Sleep: p.Host.Sleep}
	if !p.Connection.Crowded {
		// Past this, a yield adds little to the wait, and helps if the host is busier than it looks.
		policy.Spin = min(polling, 50*time.Microsecond)
	}
	return policy
}

// allowThreads follows each new user, which may raise the thread level.
func (p *Process) allowThreads() {
	if p.Threaded() {
		p.OneSided.AllowThreads()
	}
}

// CheckRunning refuses a call that needs MPI to be initialised. Any but a query also needs the fabrics.
func (p *Process) CheckRunning(query bool) error {
	switch phase := p.Phase(); {
	case phase == instance.Running, phase == instance.Connecting && query:
		return nil
	case phase == instance.Connecting:
		return p.open()
	}
	return p.NotRunning()
}
