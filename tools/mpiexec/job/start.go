package job

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/relay"
)

// A program is what some ranks have in common.
type program struct {
	appNum int
	spec   proc.Spec // without the parts that differ between ranks
	env    map[string]string
}

// An execError is a program that cannot be run.
type execError struct {
	program string
	err     error
}

func (e *execError) Error() string { return fmt.Sprintf("cannot run %s: %v", e.program, e.err) }
func (e *execError) Unwrap() error { return e.err }

// startStatus follows the shell: 127 for a program that is missing, 126 for one that will not run.
func startStatus(err error) int {
	failed, ok := errors.AsType[*execError](err)
	switch {
	case !ok:
		return 1
	case errors.Is(failed.err, unix.ENOENT):
		return 127
	}
	return 126
}

// planRanks finds every program before any rank starts.
func planRanks(command *cmdline.Command, env []string) ([]*rank, error) {
	var ranks []*rank
	for appNum, wanted := range command.Programs {
		p, err := planProgram(wanted, slices.Concat(env, command.Env, wanted.Env))
		if err != nil {
			return nil, fmt.Errorf("rank %d on %s: %w", len(ranks), hostName(), err)
		}
		p.appNum = appNum
		for range wanted.Ranks {
			ranks = append(ranks, &rank{number: len(ranks), program: p})
		}
	}
	return ranks, nil
}

func planProgram(wanted cmdline.Program, settings []string) (*program, error) {
	p := &program{spec: proc.Spec{Args: wanted.Args, Dir: wanted.Dir}, env: map[string]string{}}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		p.env[name] = value
	}
	// If mpiexec itself runs under another launcher, the ranks are not that one's.
	delete(p.env, pmi.DescriptorVariable)

	here, err := os.Getwd()
	if err != nil {
		here = "/proc/self/cwd" // it has been deleted, which absolute paths don't mind
	}
	there := here
	if wanted.Dir != "" {
		if err := unix.Access(wanted.Dir+"/.", unix.X_OK); err != nil {
			return nil, fmt.Errorf("cannot start in %s: %w", wanted.Dir, err)
		}
		there = proc.Within(here, wanted.Dir)
		p.env["PWD"] = filepath.Clean(there)
	}
	if p.spec.Path, err = proc.Find(wanted.Args[0], p.env["PATH"], there, here); err != nil {
		return nil, &execError{wanted.Args[0], err}
	}
	return p, nil
}

func appNums(ranks []*rank) []int {
	numbers := make([]int, len(ranks))
	for i, r := range ranks {
		numbers[i] = r.program.appNum
	}
	return numbers
}

func planBinding(policy bind.Policy, ranks []*rank) *bind.Plan {
	threads := make([]int, len(ranks))
	for i, r := range ranks {
		threads[i] = bind.ThreadsWanted(r.program.env)
	}
	return bind.NewPlan(policy, threads)
}

// start starts the ranks in order, and stops at the first that fails.
func (j *job) start(binding *bind.Plan) {
	for _, r := range j.ranks {
		if err := j.startRank(r, binding.CPUs(r.number)); err != nil {
			j.abandon(fmt.Errorf("rank %d on %s: %w", r.number, hostName(), err))
			return
		}
	}
}

func (j *job) startRank(r *rank, cpus []int) error {
	stdin, err := openInput(r.number)
	if err != nil {
		return fmt.Errorf("opening its input: %w", err)
	}
	defer unix.Close(stdin)
	stdout, stderr, err := j.output.Attach(r.number)
	if err != nil {
		return err
	}
	defer unix.Close(stdout)
	defer unix.Close(stderr)

	spec := r.program.spec
	spec.Env, spec.Stdio, spec.CPUs = j.environment(r), [3]int{stdin, stdout, stderr}, cpus
	if r.started.pid, r.group, err = proc.Start(spec); err != nil {
		return &execError{spec.Args[0], err}
	}
	j.byPID[r.started.pid] = r
	return nil
}

func openInput(rank int) (int, error) {
	if rank == 0 {
		return relay.Input(unix.Stdin)
	}
	return unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
}

func (j *job) environment(r *rank) []string {
	number, size := strconv.Itoa(r.number), strconv.Itoa(len(j.ranks))
	env := maps.Clone(r.program.env)
	maps.Copy(env, map[string]string{
		pmi.AddressVariable: j.server.Address(r.number).String(),
		"PMI_RANK":          number,
		"PMI_SIZE":          size,
		"MPI_LOCALRANKID":   number,
		"MPI_LOCALNRANKS":   size,
	})
	settings := make([]string, 0, len(env))
	for name, value := range env {
		settings = append(settings, name+"="+value)
	}
	slices.Sort(settings)
	return settings
}
