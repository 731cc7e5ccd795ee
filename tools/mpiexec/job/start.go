package job

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/settings"
	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/pmiserver"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/relay"
	"dunlin/tools/swap"
)

// A program is what some ranks have in common.
type program struct {
	spec proc.Spec // without the parts that differ between ranks
	env  map[string]string

	hasLookout bool
}

// alone reports whether each process is meant to be a job of its own.
func (p *program) alone() bool {
	alone, _ := settings.Alone.Read(func(name string) string { return p.env[name] }) // MPI_Init reports a bad value
	return alone == 1
}

// An execError is a program that cannot be run.
type execError struct {
	program string
	err     error
}

func (e *execError) Error() string { return fmt.Sprintf("cannot run %s: %v", e.program, e.err) }
func (e *execError) Unwrap() error { return e.err }

// These follow the shell.
const (
	statusMissing   = 127
	statusCannotRun = 126
)

func startStatus(err error) int {
	failed, ok := errors.AsType[*execError](err)
	switch {
	case !ok, proc.Shortage(failed.err) != "":
		return 1
	case errors.Is(failed.err, unix.ENOENT):
		return statusMissing
	}
	return statusCannotRun
}

// prepare does all that can fail before a rank starts, so that none does unless every host is ready.
func (j *job) prepare(s setup, output relay.Destination) {
	j.description, j.host, j.stage = s.Job, s.Host, ready
	j.output = relay.NewCollector(output, j.Terminal, j.Command.Format.Merge).ForSize(j.Size)
	j.signals.catch()
	proc.AdoptOrphans()
	keepOuterSocket()
	j.diagnosis.ownMemory = j.diagnosis.watchMemory(unix.Getpid())

	err := j.startBranches(s.Below)
	upstream, _ := output.(pmiserver.Upstream)
	j.store = pmiserver.NewStore(j.Mapping, len(j.host.Ranks)+len(j.branches), upstream)
	if err == nil && len(j.host.Ranks) > 0 {
		err = j.planRanks()
	}
	if err != nil {
		j.abandon(err)
	}
}

func (j *job) planRanks() (err error) {
	inherited := j.inherited()
	programs := map[int]*program{}
	told := pmiserver.Job{
		ID: j.ID, Mapping: j.Mapping, Size: j.Size, Universe: j.universe(), Apps: map[int]pmiserver.App{},
		Lineage: j.Lineage.Lineage, Spawn: j.askToSpawn, Names: j.askAboutName,
	}
	for _, placed := range j.host.Ranks {
		if programs[placed.Program] == nil {
			if programs[placed.Program], err = j.planProgram(j.Command.Programs[placed.Program], inherited); err != nil {
				return fmt.Errorf("rank %d on %s: %w", placed.Number, j.host.Name, err)
			}
		}
		r := &rank{number: placed.Number, program: programs[placed.Program]}
		j.ranks, j.byNumber[r.number] = append(j.ranks, r), r
		told.Apps[r.number] = pmiserver.App{Number: j.Lineage.appNum(placed.Program), Size: j.AppSizes[placed.Program]}
	}
	binding, err := j.planBinding()
	if err == nil {
		j.binding = binding
		j.server, err = pmiserver.Listen(told, j.store, j)
	}
	if err != nil {
		return fmt.Errorf("on %s: %w", j.host.Name, err)
	}
	return nil
}

func (j *job) planProgram(wanted cmdline.Program, inherited []string) (p *program, err error) {
	p = &program{spec: proc.Spec{Args: wanted.Args, Dir: wanted.Dir}, env: toMap(j.Command.Environment(wanted, inherited))}
	audit, err := swap.Setting(p.env["LD_AUDIT"])
	if err != nil {
		return nil, err
	}
	maps.Copy(p.env, toMap([]string{audit}))
	there := j.Dir
	if wanted.Dir != "" {
		there = proc.Within(j.Dir, wanted.Dir)
		p.env["PWD"] = filepath.Clean(there)
	}
	if j.head == nil {
		if p.spec.Dir = there; strings.HasPrefix(there, deletedDirectory) {
			return nil, errors.New("mpiexec's working directory has been deleted")
		}
	}
	if p.spec.Dir != "" {
		if err := unix.Access(p.spec.Dir+"/.", unix.X_OK); err != nil {
			return nil, fmt.Errorf("cannot start in %s: %w", p.spec.Dir, err)
		}
	}
	searchPath := p.env["PATH"]
	if wanted.Path != "" {
		searchPath = strings.TrimSuffix(wanted.Path+":"+searchPath, ":")
	}
	if p.spec.Path, err = proc.Find(wanted.Args[0], searchPath, there, j.Dir); err != nil {
		return nil, &execError{wanted.Args[0], err}
	}
	return p, nil
}

// start starts the ranks in order, and stops at the first that fails.
func (j *job) start() {
	if j.shutdown.step != notBegun {
		return
	}
	var socket proc.Passage
	defer socket.Close()
	for localRank, r := range j.ranks {
		if err := j.startRank(r, localRank, &socket); err != nil {
			j.abandon(fmt.Errorf("rank %d on %s: %w", r.number, j.host.Name, err))
			break
		}
	}
	j.signals.catchIgnored()
	j.started, j.outputOpen = true, true
	go func() {
		j.output.Wait()
		j.post(func() { j.outputOpen = false })
	}()
}

func (j *job) startRank(r *rank, localRank int, socket *proc.Passage) error {
	if err := j.passSocket(r, socket); err != nil {
		return fmt.Errorf("opening its socket: %w", err)
	}
	stdin, err := j.openInput(r.number)
	if err != nil {
		return fmt.Errorf("opening its input: %w", err)
	}
	defer unix.Close(stdin)
	stdout, stderr, err := j.output.Attach(j.host.Index, r.number)
	if err != nil {
		return err
	}
	defer unix.Close(stdout)
	defer unix.Close(stderr)

	spec := r.program.spec
	spec.Env, spec.Stdio, spec.CPUs = j.environment(r, localRank, socket.Number), [3]int{stdin, stdout, stderr}, j.binding.CPUs(localRank)
	j.warnOfPlacement(localRank, stderr)
	if j.Command.Bind.Report {
		// The pipe is empty, so this cannot block.
		_, _ = unix.Write(stderr, fmt.Appendf(nil, "mpiexec: rank %d on %s %s\n", r.number, j.host.Name, describeBinding(spec.CPUs)))
	}
	if r.started.pid, r.group, err = proc.Start(spec); err != nil {
		return &execError{spec.Args[0], err}
	}
	j.byPID[r.started.pid] = r
	j.postLookout(r)
	return nil
}

// passSocket makes the one that the rank will inherit.
func (j *job) passSocket(r *rank, passage *proc.Passage) error {
	socket, err := j.server.Inherit(r.number)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	return passage.Hold(socket)
}

func describeBinding(cpus []int) string {
	if cpus == nil {
		return "is not bound, and may use CPUs " + place.Ranges(bind.Allowed())
	}
	return "is bound to CPUs " + place.Ranges(slices.Sorted(slices.Values(cpus)))
}
