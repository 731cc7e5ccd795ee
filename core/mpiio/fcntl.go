package mpiio

import (
	"cmp"
	"errors"

	"golang.org/x/sys/unix"

	"dunlin/core/datatype"
)

// This file has the file system's own locks.

func (d *disk) lock(command int, kind int16, low, high int64) error {
	return uninterrupted(func() error {
		return unix.FcntlFlock(uintptr(d.fd), command, &unix.Flock_t{Type: kind, Start: low, Len: high - low})
	})
}

func (d *disk) unlock(low, high int64) error {
	return d.lock(unix.F_OFD_SETLK, unix.F_UNLCK, low, high)
}

// isHeld reports whether trying for a lock has met another.
func isHeld(err error) bool { return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) }

func (d *disk) probeLocks() { d.lockable = d.lock(unix.F_OFD_GETLK, unix.F_RDLCK, 0, 1) == nil }

// locked runs an access under the file system's lock.
func (d *disk) locked(c datatype.RunSummary, writing bool, access func() error) error {
	kind := int16(unix.F_WRLCK)
	if !writing && d.readable {
		kind = unix.F_RDLCK
	}
	if err := d.lock(unix.F_OFD_SETLKW, kind, c.Low, c.High); err != nil {
		return failure(err, "lock or unlock %q", d.name)
	}
	return cmp.Or(access(), failure(d.unlock(c.Low, c.High), "lock or unlock %q", d.name))
}
