// Package status is how `dunlin status` asks mpiexec: it connects to an abstract Unix socket that has
// mpiexec's pid in its name, and reads a diag.Job as JSON. Each end insists on its own user at the other.
package status

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/diag"
	"dunlin/fabric/sys/limit"
)

// answerLimit allows for mpiexec's own wait for its hosts.
const answerLimit = 8 * time.Second

func prefix() string { return fmt.Sprintf("@dunlin-status-%d-", os.Geteuid()) }

// Serve answers in the background, one request at a time. A job runs all the same if it cannot.
func Serve(status func() diag.Job) {
	listener, err := net.Listen("unix", fmt.Sprint(prefix(), os.Getpid(), "-", rand.Text()))
	if err != nil {
		return
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				time.Sleep(time.Second) // it is out of descriptors
				continue
			}
			if isOwnUser(conn) {
				job := status()
				timer := expire(conn)
				_ = json.NewEncoder(conn).Encode(job) // the asker reports a short answer
				timer.Stop()
			}
			conn.Close()
		}
	}()
}

func expire(conn net.Conn) *limit.Timer {
	return limit.AfterFunc(answerLimit, func() { _ = conn.SetDeadline(time.Now()) })
}

func isOwnUser(conn net.Conn) (own bool) {
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
			own = err == nil && int(peer.Uid) == os.Geteuid()
		})
	}
	return own
}

// A Launcher is a running mpiexec.
type Launcher struct {
	PID    int
	socket string
}

// Launchers lists this user's in this network namespace.
func Launchers() (found []Launcher) {
	sockets, _ := os.ReadFile("/proc/net/unix")
	for _, match := range regexp.MustCompile(`(?m) (`+prefix()+`(\d+)-\w+)$`).FindAllStringSubmatch(string(sockets), -1) {
		l := Launcher{socket: match[1]}
		if _, err := fmt.Sscan(match[2], &l.PID); err == nil && !slices.Contains(found, l) {
			found = append(found, l)
		}
	}
	slices.SortFunc(found, func(a, b Launcher) int { return a.PID - b.PID })
	return found
}

// ErrGone is for a job that has ended since it was listed, or was never this user's.
var ErrGone = errors.New("the job has ended")

// Ask returns the status of the launcher's job.
func (l Launcher) Ask() (job diag.Job, err error) {
	conn, err := net.Dial("unix", l.socket)
	if err != nil {
		return job, ErrGone
	}
	defer conn.Close()
	if !isOwnUser(conn) {
		return job, ErrGone
	}
	defer expire(conn).Stop()
	if err = json.NewDecoder(conn).Decode(&job); errors.Is(err, os.ErrDeadlineExceeded) {
		return job, fmt.Errorf("mpiexec %d has not answered within %v: it may be stopped", l.PID, answerLimit)
	} else if err != nil {
		return job, ErrGone
	}
	return job, nil
}
