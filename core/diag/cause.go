package diag

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// Details are the lines of a report after its first. Those that are empty are left out.
type Details struct {
	Cause, Limits, Where, Call, Also, Others, Try string
}

func (d Details) String() string {
	var text strings.Builder
	for _, line := range [][2]string{
		{"cause:", d.Cause}, {"limits:", d.Limits}, {"where:", d.Where}, {"last call:", d.Call},
		{"also failed:", d.Also}, {"the others:", d.Others}, {"try:", d.Try},
	} {
		for part := range strings.Lines(line[1]) {
			fmt.Fprintf(&text, "  %-13s%s\n", line[0], strings.TrimSuffix(part, "\n"))
			line[0] = ""
		}
	}
	return text.String()
}

// Details says what one rank's death tells by itself.
func (d *Death) Details() Details {
	details := Details{Call: d.lastCall()}
	details.Cause, details.Try = d.cause()
	if d.faulted() || d.Ending == Exited && d.Signal == 0 {
		details.Where = strings.Join(d.Trace, "\ncalled from ")
	}
	return details
}

func (d *Death) lastCall() string {
	const most = 3
	var lines []string
	for _, c := range d.Calls[:min(len(d.Calls), most)] {
		line := c.Text() + "\nat " + cmp.Or(c.Site, "an unknown place")
		if len(d.Calls) > 1 {
			line += fmt.Sprint(" in thread ", c.Thread)
		}
		if c.Inside {
			lines = append(lines, line+", which had not returned")
		} else {
			lines = append(lines, line+", which had returned")
		}
	}
	if len(d.Calls) > most {
		lines = append(lines, fmt.Sprintf("and %d more threads were in MPI", len(d.Calls)-most))
	}
	if len(lines) == 0 && d.Phase == Starting && (d.HasPage || d.Signal != 0) {
		return "none: it had not called MPI_Init"
	}
	return strings.Join(lines, "\n")
}

// faulted reports whether the fault on the page is what ended the rank. A wrapper turns a signal into a status.
func (d *Death) faulted() bool {
	return d.Ending == Faulted && (d.Signal == unix.Signal(d.Fault.Signal) || d.Signal == 0 && d.Phase == Running || d.Status == 128+int(d.Fault.Signal))
}

// signal is the one that killed the program, even behind a shell.
func (d *Death) signal() unix.Signal {
	switch {
	case d.faulted():
		return unix.Signal(d.Fault.Signal)
	case d.Signal == 0 && d.Ending == 0 && d.Status == 128+int(unix.SIGKILL) && d.OOM.Seen:
		return unix.SIGKILL
	}
	return d.Signal
}

// StackMatters reports whether the limit on the stack is, or may be, the cause.
func (d *Death) StackMatters() bool {
	return d.signal() == unix.SIGSEGV && (!d.faulted() || d.Fault.Overflow != 0 && d.Thread == 0)
}

// Kind names the cause in a word or two. It is empty for a rank that has not failed by itself.
func (d *Death) Kind() string {
	switch sig := d.signal(); {
	case d.faulted() && d.Fault.Overflow != 0:
		return "stack overflow"
	case d.Ending == Aborted:
		return "MPI_Abort"
	case d.Ending == Failed:
		return "fatal MPI error"
	case d.Ending == LostPeer || d.Ending == Followed || d.Ending == Stopped:
		return ""
	case sig != 0:
		return signalName(sig)
	case d.Ending == Exited:
		return "exit without MPI_Finalize"
	case d.Status > 0:
		return fmt.Sprint("exit status ", d.Status)
	}
	return ""
}

func signalName(sig unix.Signal) string {
	return cmp.Or(unix.SignalName(sig), fmt.Sprint("signal ", int(sig)))
}

func (d *Death) cause() (cause, try string) {
	switch {
	case d.Ending == Aborted:
		return "the program chose to end the job", "look for its own message above, or at that line"
	case d.Ending == Failed && strings.Contains(d.Message, "\n  "):
		return d.Message, "correct one of the calls under `cause`: checking.md has the rules"
	case d.Ending == Failed:
		return d.Message, "see what troubleshooting.md says about that message"
	case d.Ending == LostPeer:
		return "", "find out from that host's logs whether it crashed or lost its network"
	case d.signal() != 0:
		return d.signalCause()
	case d.Ending == Exited && len(d.Trace) == 0:
		return "the main program ended without MPI_Finalize", "call MPI_Finalize on every rank before it ends"
	case d.Ending == Exited:
		return "the program called exit, or Fortran's STOP, or met a runtime error, before MPI_Finalize",
			"look for its own message above. Call MPI_Finalize before a normal end, and MPI_Abort to end the job"
	case d.HasPage && d.Phase == Running && d.Status > 0:
		return "it ended without running its exit handlers, as after _exit, or behind a wrapper that hides a signal",
			"look for its own message above, and for a signal handler of the program's that exits"
	case d.HasPage:
		return "", ""
	case d.Status == 127 || d.Status == 126:
		return "that is the status of a shell or the loader when a command or a shared library cannot be found or run",
			"look for their message above, and run `dunlin info PROGRAM` on " + d.Host
	}
	return "", ""
}

const debugAdvice = "rebuild with -g and -fsanitize=address or gfortran's -fcheck=all, or get a core dump with `ulimit -c unlimited`"

func (d *Death) signalCause() (cause, try string) {
	sig, f := d.signal(), d.Fault
	switch {
	case !d.faulted():
		return d.unseenSignalCause(sig)
	case f.Overflow != 0 && d.Thread != 0:
		return fmt.Sprintf("stack overflow in thread %d, which needed at least %s", d.Thread, size(f.Overflow)),
			"give threads more stack, with OMP_STACKSIZE or pthread_attr_setstacksize, or " + heapAdvice
	case f.Overflow != 0:
		return fmt.Sprintf("stack overflow: it needed at least %s, and %s", size(f.Overflow), d.stackLimit()), d.stackAdvice()
	case f.Code <= 0 && !d.SelfSent:
		return fmt.Sprintf("process %d sent it %s", f.Sender, signalName(sig)), "find out what that process is: a user's kill, or a watchdog"
	case f.Code <= 0 && sig == unix.SIGABRT:
		return "it called abort, as a failed assertion, an uncaught exception or a damaged heap does", "look for its own message above"
	case f.Code <= 0:
		return "it sent itself " + signalName(sig) + ", as a handler does that passes a signal on", "look for its own message above"
	case sig == unix.SIGFPE:
		return cmp.Or(arithmeticFaults[f.Code], "a floating-point exception"), "check the operands at that line"
	case sig == unix.SIGILL:
		return "an instruction that the processor of " + d.Host + " does not have, or a compiler's trap",
			"build for the oldest processor in the job, without -march=native"
	case sig == unix.SIGBUS:
		return fmt.Sprintf("no memory or file lies behind address %#x", f.Address),
			"check for a full /dev/shm or disk, and for a mapped file or program that was overwritten during the run"
	}
	return d.accessCause()
}

// By si_code.
var arithmeticFaults = map[int32]string{
	1: "an integer division by zero", 3: "a floating-point division by zero", 4: "a floating-point overflow",
	5: "a floating-point underflow", 7: "an invalid floating-point operation",
}

func (d *Death) accessCause() (cause, try string) {
	const fromKernel = 0x80 // SI_KERNEL, for which the processor gives no address
	switch cause = fmt.Sprintf("an invalid memory access at address %#x", d.Fault.Address); {
	case d.Fault.Code == fromKernel:
		cause = "an invalid memory access through a garbage or misaligned pointer"
	case d.Fault.Address < 4096:
		cause += ", so through a null pointer"
	}
	if d.InDunlin {
		return cause + ", inside MPI", "check the buffer, count and datatype of that call and of any request in progress"
	}
	return cause, debugAdvice
}

func (d *Death) unseenSignalCause(sig unix.Signal) (cause, try string) {
	switch sig {
	case unix.SIGKILL:
		return d.OOM.cause(d.Host)
	case unix.SIGSEGV:
		return "an invalid memory access or a stack overflow, which Dunlin's handler did not get to see\n" + d.stackLimit(),
			"if no handler has printed anything above, suspect the stack: raise `ulimit -s`, and OMP_STACKSIZE for threads\notherwise " + debugAdvice
	case unix.SIGXCPU:
		return "it reached its limit on processor time", "raise `ulimit -t`"
	case unix.SIGXFSZ:
		return "it reached its limit on the size of a file", "raise `ulimit -f`"
	case unix.SIGPIPE:
		return "it wrote to a pipe or socket that nothing reads any more", "check the command that reads the job's output"
	case unix.SIGBUS, unix.SIGFPE, unix.SIGILL, unix.SIGABRT:
		return "", "look for its own message above, or " + debugAdvice
	}
	return "", "find out who sent the signal: a user, a timer of the program's, or the scheduler at a limit"
}

const heapAdvice = "put large arrays on the heap (malloc, ALLOCATABLE), and check for endless recursion"

func (d *Death) stackLimit() string {
	return fmt.Sprintf("`ulimit -s` on %s is %s", d.Host, LimitText(d.Stack.Soft))
}

func (d *Death) stackAdvice() string {
	switch {
	case d.Stack.Soft == unix.RLIM_INFINITY:
		return heapAdvice
	case d.Stack.Hard == unix.RLIM_INFINITY:
		return "run `ulimit -s unlimited` before you start the job, or\n" + heapAdvice
	}
	return fmt.Sprintf("raise `ulimit -s` on %s, whose hard limit is %s (set by a script's ulimit, limits.conf or the scheduler), or\n%s",
		d.Host, LimitText(d.Stack.Hard), heapAdvice)
}

// LimitText writes a limit in the unit of `ulimit -s`.
func LimitText(bytes uint64) string {
	if bytes == unix.RLIM_INFINITY {
		return "unlimited"
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}

func size(bytes uint64) string {
	if bytes < 10<<20 {
		return fmt.Sprintf("%d KiB", (bytes+1023)>>10)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}
