package core

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/boot"
	"dunlin/core/coll"
	"dunlin/core/comm"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/handle"
	"dunlin/core/p2p"
	"dunlin/core/sched"
	"dunlin/core/settings"
	"dunlin/core/std"
	"dunlin/fabric"
)

// Init implements MPI_Init.
func (p *Process) Init() error {
	_, err := p.InitThread(std.THREAD_SINGLE)
	return err
}

// InitThread implements MPI_Init_thread.
func (p *Process) InitThread(required int) (provided int, err error) {
	switch {
	case p.phase == running:
		return 0, errs.New(std.ERR_OTHER, "MPI is already initialised")
	case p.phase == finished:
		return 0, errs.New(std.ERR_OTHER, "MPI cannot be initialised again after MPI_Finalize")
	case required == Invalid:
		return 0, errs.Arg(std.ERR_ARG, "required", "not a thread level")
	}
	useLane, laneErr := settings.Lane.Read(p.host.Get)
	budget, budgetErr := settings.UnexpectedMiB.Read(p.host.Get)
	spin, spinErr := settings.SpinMicroseconds.Read(p.host.Get)
	_, aloneErr := settings.Alone.Read(p.host.Get)
	debugLevel, debugErr := settings.DebugLevel(p.host.Get)
	if p.connection, err = p.host.Connect(Alarms{
		Joined: func(c *Connection) { p.connection = c }, Fail: func(cause error) { p.Die(cause.Error()) }, Warn: p.say,
	}); err != nil {
		return 0, err
	}
	if err := firstError(laneErr, budgetErr, spinErr, aloneErr, debugErr); err != nil {
		return 0, err
	}
	p.debugLevel = debugLevel
	p.debugStart()
	p.engine = p2p.New(p2p.Config{
		Fabric: p.connection.Fabric, Peers: p.connection.Job.Size(), Shared: p.shared,
		Patience: p.patience(time.Duration(spin) * time.Microsecond), Budget: budget << 20,
		Calling: &p.Calling, Resume: p.Resume, Aborted: p.leave,
		Lost: func(peer fabric.Peer, cause error) { p.Die(fmt.Sprintf("cannot talk to rank %d: %v", peer, cause)) },
	})
	p.threadLevel, p.mainThread = required, unix.Gettid()
	p.defineDatatypes()
	p.defineOps()
	p.defineEnvironment()
	p.defineWindowKeys()
	p.Groups.Define(std.GROUP_EMPTY, &Group{std.GROUP_EMPTY, group.New(nil)})
	p.Messages.Define(std.MESSAGE_NO_PROC, &Message{id: std.MESSAGE_NO_PROC})
	if p.world, err = p.defineComm(std.COMM_WORLD, group.Range(p.connection.Job.Size())); err != nil {
		return 0, err
	}
	if p.self, err = p.defineComm(std.COMM_SELF, group.New([]group.Process{p.process()})); err != nil {
		return 0, err
	}
	p.phase = running
	p.Infos.Get(std.INFO_ENV).Info = p.describeEnvironment(true)
	p.host.Started(p.openLane(useLane == 1))
	return required, nil
}

func (p *Process) patience(polling time.Duration) p2p.Patience {
	patience := p2p.Patience{Yield: polling, Offer: p.connection.Offer, Sleep: p.host.Sleep}
	if !p.connection.Crowded {
		// Past this, a yield adds little to the wait, and helps if the host is busier than it looks.
		patience.Spin = min(polling, 50*time.Microsecond)
	}
	return patience
}

func (p *Process) process() group.Process { return group.Process(p.connection.Job.Rank()) }

func (p *Process) defineComm(id handle.ID, members *group.Group) (*Comm, error) {
	base, err := comm.Predefined(p.engine, members, p.process(), p.connection.Job.Host)
	c := &Comm{id: id, Comm: base, name: std.HandleName(int(id)), errhandler: p.Errhandlers.Get(std.ERRORS_ARE_FATAL)}
	p.Comms.Define(id, c)
	return c, err
}

// CheckRunning refuses a call that needs MPI to be initialised.
func (p *Process) CheckRunning() error {
	switch p.phase {
	case unstarted:
		return errs.New(std.ERR_OTHER, "called before MPI_Init")
	case finished:
		return errs.New(std.ERR_OTHER, "called after MPI_Finalize")
	}
	return nil
}

// Finalize implements MPI_Finalize.
func (p *Process) Finalize() error {
	// Libraries hang their clean-up on these, and it may still use MPI.
	for _, c := range []*Comm{p.self, p.world} {
		if err := c.attributes.Clear(c.id); err != nil {
			return err
		}
	}
	// No peer can leave before this rank enters the barrier, or without what it sends there. So once the
	// earlier calls are through, one that is refused has failed, even if nobody receives their messages.
	if p.connection.Networked {
		p.engine.Wait(p.connection.Connected)
	}
	// A rank has finished the receives that it can know of when it gets here, so after the barrier
	// nobody needs this one.
	if err := p.world.Perform(func(s *sched.Schedule) { coll.Barrier(s.Local()) }); err != nil {
		return err
	}
	p.engine.StopService()
	p.phase = finished
	p.host.Finished()
	p.debugTraffic()
	err := p.connection.Fabric.Close()
	p.connection.Fabric = nil
	return errors.Join(err, p.connection.Job.Finalize())
}

// QueryThread implements MPI_Query_thread.
func (p *Process) QueryThread() (int, error) { return p.threadLevel, nil }

// IsThreadMain implements MPI_Is_thread_main.
func (p *Process) IsThreadMain() (bool, error) { return unix.Gettid() == p.mainThread, nil }

// Abort implements MPI_Abort. It always ends the whole job.
func (p *Process) Abort(id handle.ID, code int) error {
	name := "comm"
	if c := p.Comms.Get(id); c != nil && c.name != "" {
		name = c.name
	}
	reason := fmt.Sprintf("called MPI_Abort(%s, %d)", name, code)
	message := reason
	if p.phase == running && p.connection.Job.Launched() {
		message = "" // the launcher says it, and only for the first rank
	}
	p.abort(boot.ExitStatus(code), message, reason)
	return nil
}

// Die prints why this rank cannot go on, and ends the job.
func (p *Process) Die(message string) { p.abort(1, message, "stopped on a fatal MPI error") }

func (p *Process) abort(status int, message, reason string) {
	p.flush(func() {
		if message != "" {
			p.say(message)
		}
		if p.connection != nil {
			p.connection.Job.Abort(status, reason)
			if open := p.connection.Fabric; open != nil {
				open.Abort(status)
			}
			p.connection.Job.Leave(status, p.phase == running)
		}
		p.host.Exit(status)
	})
}

func (p *Process) say(message string) { fmt.Fprintf(os.Stderr, "dunlin: %s%s\n", p.who(), message) }

// who starts a message with the rank, which before MPI_Init only the launcher can tell.
func (p *Process) who() string {
	if p.connection != nil {
		return fmt.Sprintf("rank %d: ", p.process())
	}
	if rank, err := strconv.Atoi(p.host.Get("PMI_RANK")); err == nil {
		return fmt.Sprintf("rank %d: ", rank)
	}
	return ""
}

// leave follows another rank's abort.
func (p *Process) leave(status int) {
	p.flush(func() {
		if p.connection.Networked {
			// The news must reach those that the first rank had no connection to. It must not outrun
			// that rank's report to the launcher, which would then blame this one.
			p.connection.Fabric.Abort(status)
			time.Sleep(500 * time.Millisecond)
		}
		p.connection.Job.Leave(status, true)
		p.host.Exit(status)
	})
}

// flush writes out the program's output and then calls exit. The flush can block for good: another
// thread may be reading stdin, or this one may be inside a Fortran PRINT.
func (p *Process) flush(exit func()) {
	exit = sync.OnceFunc(exit)
	time.AfterFunc(3*time.Second, exit)
	p.host.Flush()
	exit()
}
