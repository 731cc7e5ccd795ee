package relay

import (
	"errors"
	"os"
	"time"

	"dunlin/tools/mpiexec/proc"

	"golang.org/x/sys/unix"
)

// Input returns a descriptor from which stdin can be read. The caller closes it.
//
// A file or a pipe is handed over as it is, so nothing is lost or read ahead. Only the controlling
// terminal is copied, because a rank is not in its foreground process group and may not read it.
func Input(stdin int) (int, error) {
	if _, err := unix.IoctlGetUint32(stdin, unix.TIOCGPGRP); err != nil {
		return unix.FcntlInt(uintptr(stdin), unix.F_DUPFD_CLOEXEC, 0)
	}
	ends, err := proc.Pipe()
	if err != nil {
		return 0, err
	}
	go copyTerminal(stdin, os.NewFile(uintptr(ends[1]), "rank input"))
	return ends[0], nil
}

func copyTerminal(terminal int, rank *os.File) {
	defer rank.Close()
	buffer := make([]byte, 4096)
	for {
		// Polling first keeps a job that is sent to the background out of read, which would stop it.
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(terminal), Events: unix.POLLIN}}, -1); errors.Is(err, unix.EINTR) {
			continue
		}
		if inBackground(terminal) {
			// The input is the shell's. No signal tells a running job that it is in the foreground again.
			time.Sleep(100 * time.Millisecond)
			continue
		}
		n, err := unix.Read(terminal, buffer)
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN) {
			continue
		}
		if n <= 0 {
			return
		}
		if _, err := rank.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func inBackground(terminal int) bool {
	group, err := unix.IoctlGetUint32(terminal, unix.TIOCGPGRP)
	return err == nil && int(group) != unix.Getpgrp()
}
