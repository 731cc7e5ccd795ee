package diag

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/site"
	"dunlin/fabric/sys/fpmode"
)

// A Death is what is known of a rank that has ended, or is about to.
type Death struct {
	Host string
	// Signal is the one that killed it. If none did, Status is its exit status, or -1 if that is unknown.
	Signal unix.Signal
	Status int
	OOM    OOM
	Stack  Limit

	// The rest is from its page, if it had one.
	HasPage       bool
	Phase, Ending uint32
	Message       string
	Fault         Fault
	SelfSent      bool     // sent the signal
	Thread        int      // that ended it, if that is not the main one
	Trace         []string // innermost first
	InDunlin      bool     // the fault was in Dunlin's code
	Calls         []Call
}

// A Limit is a resource limit in bytes. The zero value is unknown.
type Limit struct{ Soft, Hard uint64 }

// Stack returns the limit on the main thread's stack.
func (h *Header) Stack() Limit { return Limit{h.StackLimit, h.StackMax} }

// AddSnapshot adds what a page says. With a nil describer it reads none of the program's files.
func (d *Death) AddSnapshot(s *Snapshot, describer *site.Describer) {
	d.HasPage, d.Phase, d.Ending = true, s.Phase, s.Ending
	lines := strings.Split(cString(s.Message[:]), "\n")
	for i := range lines {
		lines[i] = printable(lines[i], len(s.Message))
	}
	d.Message, d.Fault, d.SelfSent = strings.Join(lines, "\n"), s.Fault, s.Fault.Sender == s.PID
	if s.StackLimit != 0 {
		d.Stack = s.Stack()
	}
	if s.EndingThread != s.PID {
		d.Thread = int(s.EndingThread)
	}
	if describer != nil {
		s.Locate(describer)
		d.Trace, d.InDunlin = s.trace(describer)
	}
	d.Calls = mainCalls(s.Calls)
	if i := slices.IndexFunc(s.Calls, func(c Call) bool { return c.Thread == int(s.EndingThread) }); i >= 0 {
		d.Calls = []Call{s.Calls[i]}
	}
}

// mainCalls returns the calls that threads are inside, or else the latest as far as that is known.
func mainCalls(calls []Call) []Call {
	if inside := slices.DeleteFunc(slices.Clone(calls), func(c Call) bool { return !c.Inside || c.threadEnded }); len(inside) > 0 {
		return inside
	}
	if len(calls) == 0 {
		return nil
	}
	return []Call{slices.MinFunc(calls, func(a, b Call) int {
		fpmode.Default()
		return int(10 * (a.Seconds - b.Seconds))
	})}
}

func isOneOf(at site.Site, prefixes string) bool {
	return slices.ContainsFunc(strings.Fields(prefixes), func(p string) bool { return strings.HasPrefix(filepath.Base(at.Object), p) })
}

const (
	dunlinsFiles = "libdunlin.so libmpi.so. libmpi_abi.so."
	runtimeFiles = "libc.so libc-2 ld-linux libpthread libgfortran libstdc++ libgcc_s libgomp " + dunlinsFiles
)

// trace returns the program's innermost frames, without those of abort, exit and the like above them.
func (s *Snapshot) trace(describer *site.Describer) (places []string, inDunlin bool) {
	const most = 4
	var frames []site.Site
	for _, address := range s.Trace {
		if address != 0 {
			frames = append(frames, s.code.Caller(uintptr(address)))
		}
	}
	if s.Ending != Faulted && s.Ending != Exited || len(frames) == 0 {
		return nil, false
	}
	if last := len(frames) - 1; last > 0 && isOneOf(frames[last-1], "libc.so libc-2") && s.Trace[Frames-1] == 0 {
		frames = frames[:last] // _start
	}
	isRuntime := func(at site.Site) bool { return isOneOf(at, runtimeFiles) }
	if s.Ending == Faulted && s.Fault.Code > 0 && isRuntime(frames[0]) {
		places = append(places, describe(describer, frames[0]))
	}
	for ; len(frames) > 0 && isRuntime(frames[0]); frames = frames[1:] {
		inDunlin = inDunlin || s.Ending == Faulted && s.Fault.Code > 0 && isOneOf(frames[0], dunlinsFiles)
	}
	if inDunlin {
		places = nil // the call says more
	}
	for ; len(frames) > 0 && !isRuntime(frames[0]) && len(places) < most; frames = frames[1:] {
		places = slices.Compact(append(places, describe(describer, frames[0])))
	}
	return places, inDunlin
}
