package relay

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

func isTerminal(fd int) bool {
	_, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	return err == nil
}

// openTerminalLike is pipe(2) for a pseudo-terminal that has model's size and alters no byte.
func openTerminalLike(model int, ends []int) error {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	master, err := unix.Open("/dev/ptmx", flags, 0)
	if err != nil {
		return err
	}
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	err = errors.Join(err, unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0), stopTranslating(master))
	if err == nil {
		ends[1], err = unix.Open(fmt.Sprint("/dev/pts/", number), flags, 0)
	}
	if err != nil {
		unix.Close(master)
		return err
	}
	if size, err := unix.IoctlGetWinsize(model, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(master, unix.TIOCSWINSZ, size)
	}
	ends[0] = master
	return nil
}

func stopTranslating(terminal int) error {
	settings, err := unix.IoctlGetTermios(terminal, unix.TCGETS)
	if err != nil {
		return err
	}
	settings.Oflag &^= unix.OPOST
	return unix.IoctlSetTermios(terminal, unix.TCSETS, settings)
}
