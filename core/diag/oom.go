package diag

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"time"
)

// An OOM is what the kernel shows of its out-of-memory killer, at the time of a death.
type OOM struct {
	Seen  bool   // it has killed a process lately
	Group string // in this cgroup of the rank's; "" if only the host's count shows it
	Limit uint64 // the lowest on the way to that cgroup; 0 if there is none
}

func (o OOM) cause(host string) (cause, try string) {
	const less = "run fewer ranks on each host, or use more hosts"
	switch {
	case !o.Seen:
		return "something sent it SIGKILL, and the kernel of " + host + " shows no kill for lack of memory",
			"look for a user's kill -9, or a limit of the scheduler's on time or memory"
	case o.Group == "":
		return "probably out of memory: the OOM killer has just killed a process on " + host, less + ". `dmesg` there names its victim"
	case o.Limit == 0:
		return "out of memory: the OOM killer killed it, as " + host + " had run out", less
	}
	return fmt.Sprintf("out of memory: the OOM killer killed it, in a cgroup that is limited to %s (%s)", size(o.Limit), o.Group),
		"ask for more memory (Slurm's --mem, or the container's limit), or " + less
}

// A MemoryGroup is the cgroup that accounts for a process's memory. The zero value is unknown.
type MemoryGroup struct {
	Path string
	V1   bool
}

// MemoryGroupOf must be called while the process lives.
func MemoryGroupOf(pid int) MemoryGroup {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	return parseGroups(string(text))
}

func parseGroups(text string) (group MemoryGroup) {
	for line := range strings.Lines(text) {
		switch fields := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(fields) < 3:
		case strings.Contains(","+fields[1]+",", ",memory,"):
			return MemoryGroup{fields[2], true}
		case fields[1] == "":
			group.Path = fields[2]
		}
	}
	return group
}

// An OOMWatch tells whether the kernel's counts of kills have risen lately.
type OOMWatch struct {
	root         fs.FS
	group        MemoryGroup
	older, newer kills
	newerAt      time.Time
}

// Each count is -1 if it cannot be read.
type kills struct{ group, host int64 }

// WatchOOM starts from the present counts.
func WatchOOM(group MemoryGroup) *OOMWatch { return watchOOM(os.DirFS("/"), group) }

func watchOOM(root fs.FS, group MemoryGroup) *OOMWatch {
	w := &OOMWatch{root: root, group: group, newerAt: time.Now()}
	w.older = w.count()
	w.newer = w.older
	return w
}

// Forget drops the kills of over a minute or two ago. A large victim can take seconds to end.
func (w *OOMWatch) Forget(now time.Time) {
	if now.Sub(w.newerAt) > time.Minute {
		w.older, w.newer, w.newerAt = w.newer, w.count(), now
	}
}

// Check compares the counts.
func (w *OOMWatch) Check() OOM {
	now := w.count()
	if now.group < 0 || w.older.group < 0 {
		return OOM{Seen: w.older.host >= 0 && now.host > w.older.host}
	}
	oom := OOM{Seen: now.group > w.older.group, Group: printable(w.group.Path, 200)}
	const noLimit = 1 << 62 // version 1 has a huge number for it
	for group := w.group.Path; ; group = path.Dir(group) {
		limit, err := strconv.ParseUint(strings.TrimSpace(w.read(group, "memory.limit_in_bytes", "memory.max")), 10, 64)
		if err == nil && limit < noLimit && (oom.Limit == 0 || limit < oom.Limit) {
			oom.Limit = limit
		}
		if group == path.Dir(group) {
			return oom
		}
	}
}

func (w *OOMWatch) count() kills {
	host, _ := fs.ReadFile(w.root, "proc/vmstat")
	return kills{killsIn(w.read(w.group.Path, "memory.oom_control", "memory.events")), killsIn(string(host))}
}

func (w *OOMWatch) read(group, v1Name, v2Name string) string {
	name := path.Join("sys/fs/cgroup", group, v2Name)
	if w.group.V1 {
		name = path.Join("sys/fs/cgroup/memory", group, v1Name)
	}
	text, _ := fs.ReadFile(w.root, name)
	return string(text)
}

func killsIn(text string) int64 {
	count := int64(-1)
	_, rest, _ := strings.Cut("\n"+text, "\noom_kill ")
	_, _ = fmt.Sscan(rest, &count)
	return count
}
