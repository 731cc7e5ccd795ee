package dyn

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/mount"
	"dunlin/fabric/sys/procfs"
)

// A publisher identifies a process well enough to tell, without a lock, whether it still runs.
type publisher struct {
	host, boot  string
	namespace   string // of its process id
	pid         int
	start       string // tells it from a later process with that id
	sharesLocks bool   // its locks on the name's file reach other hosts
}

type liveness int

const (
	ended liveness = iota
	running
	unknown
)

const publisherFormat = "%q %q %q %d %q %t"

func (p publisher) String() string {
	return fmt.Sprintf(publisherFormat, p.host, p.boot, p.namespace, p.pid, p.start, p.sharesLocks)
}

// parsePublisher returns no process for a line that is damaged.
func parsePublisher(line string) (p publisher) {
	if _, err := fmt.Sscanf(line, publisherFormat, &p.host, &p.boot, &p.namespace, &p.pid, &p.start, &p.sharesLocks); err != nil {
		return publisher{}
	}
	return p
}

// thisProcess leaves empty what /proc does not tell. fd is a name's file.
func thisProcess(fd int) publisher {
	host, _ := os.Hostname()
	namespace := procfs.Namespace("pid")
	if self, _ := os.Readlink("/proc/self"); self != fmt.Sprint(os.Getpid()) { // that /proc is another namespace's
		namespace = ""
	}
	_, err := lock(fd, unix.F_OFD_GETLK, publishedByte)
	return publisher{host, procfs.BootID(), namespace, os.Getpid(), startOf(os.Getpid()), err == nil && mount.SharesLocks(fd)}
}

// startOf returns when a process started, or nothing if it has ended. proc_pid_stat(5) has the fields.
func startOf(pid int) string {
	const state, startTime = 0, 19 // after the command's name
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	if len(fields) <= startTime || fields[state] == "Z" {
		return ""
	}
	return fields[startTime]
}

// livenessFrom judges the publisher from where another process stands, which has the name's file open.
func (p publisher) livenessFrom(own publisher, fd int) liveness {
	free, err := lock(fd, unix.F_OFD_GETLK, publishedByte)
	visible := p.boot != "" && p.boot == own.boot && p.namespace != "" && p.namespace == own.namespace
	// A host with two mounts of NFS 4.0 may keep a lock within one. Only this process's own locks always tell.
	locksTell := p.sharesLocks && own.sharesLocks
	switch {
	case err == nil && !free:
		return running
	case visible && (p.pid != own.pid || !locksTell) && startOf(p.pid) == p.start:
		return running
	case visible, p.pid == 0, locksTell:
		return ended
	case p.boot != "" && own.boot != "" && p.boot != own.boot && p.host == own.host: // it has restarted
		return ended
	}
	return unknown
}
