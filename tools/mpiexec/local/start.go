package local

import (
	"fmt"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/pmiserver"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/relay"
)

// Prepare takes the job, and must come before this process starts any other.
func (rs *Ranks) Prepare(job *message.Job, host message.Host, isAgent bool, output relay.Destination) {
	rs.job, rs.host, rs.isAgent, rs.stage = job, host, isAgent, message.Ready
	rs.output = relay.NewCollector(output, job.Terminal, job.Command.Format.Merge).ForSize(job.Size)
	proc.AdoptOrphans()
	hideOuterSocket()
	rs.diagnosis.ownMemory = rs.diagnosis.watchMemory(unix.Getpid())
}

// Plan does all that can fail before a rank starts, so that none does unless every host is ready.
func (rs *Ranks) Plan(store *pmiserver.Store) (err error) {
	job := rs.job
	if len(rs.host.Ranks) == 0 {
		return nil
	}
	inherited, programs, apps := rs.inherited(), map[int]*program{}, map[int]pmiserver.App{}
	for _, placed := range rs.host.Ranks {
		if programs[placed.Program] == nil {
			if programs[placed.Program], err = rs.findProgram(job.Command.Programs[placed.Program], inherited); err != nil {
				return rs.rankError(placed.Number, err)
			}
		}
		r := &rank{number: placed.Number, program: programs[placed.Program]}
		rs.all, rs.byNumber[r.number] = append(rs.all, r), r
		apps[r.number] = pmiserver.App{Number: job.AppNums[placed.Program], Size: job.AppSizes[placed.Program]}
	}
	binding, err := rs.planBinding()
	if err == nil {
		rs.binding = binding
		rs.server, err = pmiserver.Listen(pmiserver.Job{
			ID: job.ID, Mapping: job.Mapping, Size: job.Size, Universe: max(job.Size, job.Command.Universe), Apps: apps,
			Origin: job.Origin, Spawn: rs.requestSpawn, Names: rs.requestName,
		}, store, pmiHandler{rs})
	}
	if err != nil {
		return fmt.Errorf("on %s: %w", rs.host.Name, err)
	}
	return nil
}

func (rs *Ranks) rankError(number int, err error) error {
	return fmt.Errorf("rank %d on %s: %w", number, rs.host.Name, err)
}

// Start starts the ranks in order, and stops at the first that fails.
func (rs *Ranks) Start() {
	var socket proc.InheritedFD
	defer socket.Close()
	for localRank, r := range rs.all {
		if err := rs.startRank(r, localRank, &socket); err != nil {
			rs.Fail(rs.rankError(r.number, err))
			break
		}
	}
	rs.started, rs.outputOpen = true, true
	go func() {
		rs.output.Wait()
		rs.owner.Post(func() { rs.outputOpen = false })
	}()
}

func (rs *Ranks) startRank(r *rank, localRank int, socket *proc.InheritedFD) error {
	if err := rs.openSocket(r, socket); err != nil {
		return fmt.Errorf("opening its socket: %w", err)
	}
	stdin, err := rs.openInput(r.number)
	if err != nil {
		return fmt.Errorf("opening its input: %w", err)
	}
	defer unix.Close(stdin)
	stdout, stderr, err := rs.output.Attach(rs.host.Index, r.number)
	if err != nil {
		return err
	}
	defer unix.Close(stdout)
	defer unix.Close(stderr)

	spec := r.program.spec
	spec.Env, spec.Stdio, spec.CPUs = rs.environment(r, localRank, socket.Number), [3]int{stdin, stdout, stderr}, rs.binding.CPUs(localRank)
	if text := rs.placementNotes(r, localRank, spec.CPUs); text != nil {
		_, _ = unix.Write(stderr, text) // if the rank's stderr fails, there is nowhere else to say it
	}
	if r.child.pid, r.group, err = proc.Start(spec); err != nil {
		return &execError{spec.Args[0], err}
	}
	rs.byPID[r.child.pid] = r
	rs.watchForForeignMPI(r)
	return nil
}

// openSocket makes the one that the rank inherits on PMI_FD.
func (rs *Ranks) openSocket(r *rank, inherited *proc.InheritedFD) error {
	socket, err := rs.server.Inherit(r.number)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	return inherited.Set(socket)
}
