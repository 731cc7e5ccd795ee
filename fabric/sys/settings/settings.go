// Package settings declares the environment variables that the library reads.
package settings

import (
	"fmt"
	"strconv"
	"strings"
)

// A Setting is a variable that holds a whole number.
type Setting struct {
	Name         string
	Default, Max int64
	Meaning      string
}

// The settings.
var (
	SingleCopy = Setting{"DUNLIN_SINGLE_COPY", 1, 2,
		"Whether large messages within a host go from buffer to buffer by `process_vm_readv` and `process_vm_writev`, where the system allows those. " +
			"0 is never, 1 on Intel's processors, where that is faster, and 2 on any."}
	UnexpectedMiB = Setting{"DUNLIN_UNEXPECTED_MIB", 48, 1 << 20,
		"MiB of messages that a rank holds before their receives are posted, shared equally among its peers. " +
			"In a job of some hundreds of ranks or more, shares start small and grow on demand, and the total may reach about three times this. " +
			"Past its share a sender waits for the receive, unless the program [relies on more](deadlock.md#programs-that-rely-on-buffering). 0 makes every standard send wait, which exposes programs that rely on buffering. " +
			"Give every rank the same value."}
	SpinMicroseconds = Setting{"DUNLIN_SPIN_US", 5000, 1 << 40,
		"Microseconds that a waiting rank keeps polling before it sleeps. With more ranks than processors it yields between polls."}
	DeadHostSeconds = Setting{"DUNLIN_DEAD_HOST_S", 30, 1 << 20,
		"Seconds without an answer from another host's kernel after which the job ends and names the host. 0 waits for ever."}
	ConnectSeconds = Setting{"DUNLIN_CONNECT_S", 120, 1 << 30,
		"Seconds that `MPI_Comm_connect` waits at an open port for `MPI_Comm_accept`, unless its info has a `timeout`. `MPI_Comm_join` waits as long for the other side. 0 waits for ever."}
	Debug = Setting{"DUNLIN_DEBUG", 0, 1000,
		"1 makes each rank print its host, pid, binding, library and fabrics at start-up. 2 or more adds what each fabric carried, at `MPI_Finalize`. " +
			"If it is not set, an `I_MPI_DEBUG` above 0 counts as 1."}
	TrustFileSystem = Setting{"DUNLIN_TRUST_FILE_SYSTEM", 0, 1,
		"1 lets several hosts write one [file](files.md#file-systems) on a FUSE, 9P or AFS mount whose locks do not reach between them, " +
			"or where its name seems to lead to a different file on each. Set it only if that file system keeps every host's writes, as DAOS does."}
	LateSessions = Setting{"DUNLIN_LATE_SESSIONS", 0, 1,
		"1 keeps a rank in its job until it exits, so that a library can open the first [session](behaviour.md#sessions) after `MPI_Finalize`."}
	FaultHandler = Setting{"DUNLIN_FAULT_HANDLER", 1, 1,
		"0 leaves the actions of SIGSEGV, SIGBUS, SIGFPE, SIGILL and SIGABRT untouched. A [report](troubleshooting.md#a-rank-ended) then cannot say where a rank crashed."}
	Check = Setting{"DUNLIN_CHECK", 0, 1,
		"1 adds the [costlier checks](checking.md) of datatypes, of buffers in use, and of what is left over at `MPI_Finalize`."}
	Tolerate = Setting{"DUNLIN_TOLERATE", 0, 1,
		"1 lets a program go on after a mistake that the [checks](checking.md) find, with a warning. It may then hang or compute nonsense. " +
			"It also [buffers](deadlock.md#programs-that-rely-on-buffering) sends of any size where they would deadlock."}
	Alone = Setting{"DUNLIN_ALONE", 0, 1,
		"1 makes the process a job of its own, whatever [launcher](launchers.md) started it."}
)

// All lists the settings.
var All = []Setting{SingleCopy, UnexpectedMiB, SpinMicroseconds, DeadHostSeconds, ConnectSeconds, Debug, Check, Tolerate, TrustFileSystem, LateSessions, FaultHandler, Alone,
	VerbsCredits, VerbsRDMAKiB, VerbsChunkKiB, VerbsTimeout, VerbsServiceLevel, VerbsTrafficClass, VerbsPKeyIndex}

// Read returns the setting's value. getenv reads the program's environment.
func (s Setting) Read(getenv func(string) string) (int64, error) {
	text := strings.TrimSpace(getenv(s.Name))
	if text == "" {
		return s.Default, nil
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < 0 || value > s.Max {
		return 0, fmt.Errorf("%s=%q: it must be a whole number from 0 to %d", s.Name, text, s.Max)
	}
	return value, nil
}

// CheckAll refuses any bad number, so that one which is read late or never does not go unnoticed.
func CheckAll(getenv func(string) string) error {
	for _, s := range All {
		if _, err := s.Read(getenv); err != nil {
			return err
		}
	}
	return nil
}

// DebugLevel returns Debug's value, or else what I_MPI_DEBUG, of the form [+]level[,flags], amounts to.
func DebugLevel(getenv func(string) string) (int64, error) {
	intel := strings.TrimSpace(getenv("I_MPI_DEBUG"))
	if intel == "" || strings.TrimSpace(getenv(Debug.Name)) != "" {
		return Debug.Read(getenv)
	}
	text, _, _ := strings.Cut(intel, ",")
	level, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("I_MPI_DEBUG=%q: it must start with a whole number", intel)
	}
	return min(max(level, 0), 1), nil
}
