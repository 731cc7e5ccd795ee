// Package boot lets a process join its job: learn its rank, and swap addresses with the other ranks.
//
// It runs inside the user's program, so it starts no goroutine, raises no SIGPIPE, leaks no
// descriptor to a child and retries every interrupted system call.
package boot

import (
	"errors"
	"fmt"

	"dunlin/core/boot/pmi"
)

// Env is the host program's environment, which Go's own copy does not follow.
type Env interface {
	Get(name string) string
	Unset(name string)
}

// A Job is one rank's view of the processes that were started together. Its methods may be called
// from any thread.
type Job interface {
	Rank() int
	Size() int
	// Host is the host on which the launcher placed a rank. Hosts are numbered from 0, without gaps,
	// in the order of their lowest ranks. Every rank gets the same answer, from a table.
	Host(rank int) int
	// AppNum is the position of this rank's program on the launcher's command line.
	AppNum() int
	// UniverseSize is never less than Size.
	UniverseSize() int
	// Launched reports whether a launcher watches this process and will report an Abort.
	Launched() bool
	// Put publishes a value under a key that is unique in the job. Both may hold any bytes: up to 63
	// and 1,023 of them, where a space, %, = or a byte outside printable ASCII counts as three.
	Put(key, value string) error
	// Barrier waits for every rank, and makes what they Put before it visible.
	Barrier() error
	// Get returns a value that rank Put before the last Barrier, at any time until Finalize.
	Get(rank int, key string) (string, error)
	// Abort asks the launcher to end the job with an exit status, and returns without waiting.
	// reason completes the sentence "rank 3 ...". Other launchers than Dunlin's kill at once.
	Abort(status int, reason string)
	// Finalize tells the launcher that this process may now exit. It does not wait for other ranks.
	Finalize() error
}

// Join connects to the launcher that env names. Without one, the process is a job of its own.
// Join removes the launcher's variable from env, so that the process's children are not ranks.
func Join(env Env) (Job, error) {
	descriptor, address := env.Get(pmi.DescriptorVariable), env.Get(pmi.AddressVariable)
	if descriptor == "" && address == "" {
		return InProcess(1)[0], nil
	}
	var job *client
	var err error
	// Dunlin's mpiexec clears PMI_FD, so with both present the other launcher is the nearer one.
	if descriptor != "" {
		job, err = joinInherited(descriptor, env)
	} else {
		job, err = joinMpiexec(address)
	}
	if err != nil && !errors.Is(err, errRankTaken) {
		return nil, fmt.Errorf("cannot join the job: %w", err)
	}
	env.Unset(pmi.DescriptorVariable)
	env.Unset(pmi.AddressVariable)
	if err != nil {
		return InProcess(1)[0], nil
	}
	return job, nil
}

// ExitStatus returns the process exit status for an MPI_Abort code: its low byte, unless that would
// make a failure look like success.
func ExitStatus(code int) int {
	if code != 0 && code&0xff == 0 {
		return 1
	}
	return code & 0xff
}

// checkEntry applies the limits that hold under every launcher, so that a job which works under
// one works under all.
func checkEntry(key, value string) error {
	if key == "" || len(pmi.Escape(key)) >= pmi.KeyMax {
		return fmt.Errorf("the start-up key %q must have 1 to %d bytes", key, pmi.KeyMax-1)
	}
	if value == "" || len(pmi.Escape(value)) >= pmi.ValueMax {
		return fmt.Errorf("the value of the start-up key %q must have 1 to %d bytes", key, pmi.ValueMax-1)
	}
	return nil
}

func errNoKey(key string) error { return fmt.Errorf("no rank has published the start-up key %q", key) }
