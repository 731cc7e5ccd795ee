package relay

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// A Terminal describes mpiexec's stdout, for the ranks' to be like it.
type Terminal struct {
	Present bool
	Size    unix.Winsize
}

// Terminal describes the place that the ranks' stdout goes to.
func (o *Output) Terminal() Terminal {
	size, err := unix.IoctlGetWinsize(o.stdout.fd, unix.TIOCGWINSZ)
	if err != nil || o.format.Stdout != "" {
		return Terminal{}
	}
	return Terminal{true, *size}
}

// openLike is pipe(2) for a pseudo-terminal that has t's size and alters no byte.
func (t Terminal) openLike(ends []int) error {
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
	_ = unix.IoctlSetWinsize(master, unix.TIOCSWINSZ, &t.Size)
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
