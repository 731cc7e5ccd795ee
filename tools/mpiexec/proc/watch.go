package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// A Watched process is one that mpiexec did not start itself: a rank behind a wrapper.
type Watched struct {
	*KillSwitch
	pidfd *os.File // nil where the kernel offers none
}

// Watch puts a KillSwitch on a process, and sends to wake, without blocking, when it has ended.
func Watch(pid int, wake chan<- struct{}) (*Watched, error) {
	kill, err := newKillSwitch(pid)
	if err != nil {
		return nil, err
	}
	w := &Watched{KillSwitch: kill}
	if fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK); err == nil {
		w.pidfd = os.NewFile(uintptr(fd), "pidfd")
		go w.notify(wake)
	}
	return w, nil
}

func (w *Watched) notify(wake chan<- struct{}) {
	if raw, err := w.pidfd.SyscallConn(); err == nil && raw.Read(isReadable) == nil {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

func isReadable(fd uintptr) bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return n > 0
}

func (w *Watched) withPidfd(use func(fd uintptr)) {
	if raw, err := w.pidfd.SyscallConn(); err == nil {
		_ = raw.Control(use)
	}
}

// Ended reports whether the process is known to have ended.
func (w *Watched) Ended() (ended bool) {
	w.withPidfd(func(fd uintptr) { ended = isReadable(fd) })
	return ended
}

// Status returns how the process ended. Linux tells that from 6.15 on, once the parent has reaped it.
func (w *Watched) Status() (status unix.WaitStatus, known bool) {
	w.withPidfd(func(fd uintptr) {
		info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
		known = unix.IoctlPidfdInfo(int(fd), &info) == nil && info.Mask&unix.PIDFD_INFO_EXIT != 0
		status = unix.WaitStatus(info.Exit_code)
	})
	return status, known
}

// Close stops watching, and lets the process outlive mpiexec.
func (w *Watched) Close() {
	w.Disarm()
	w.pidfd.Close()
}
