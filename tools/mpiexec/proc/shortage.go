package proc

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
)

// Shortage names the limit that an error comes from, in words that follow the error's. It returns "" for other errors.
func Shortage(err error) string {
	switch {
	case errors.Is(err, unix.EMFILE):
		return limit.OnDescriptors()
	case errors.Is(err, unix.EAGAIN):
		return limit.OnProcesses()
	case errors.Is(err, unix.ENOMEM):
		return limit.OnMemory()
	}
	return ""
}

// Explain returns an error's text, with its Shortage.
func Explain(err error) string { return err.Error() + Shortage(err) }

// StartDescriptors is the least with which a command gets as far as its own error messages.
const StartDescriptors = 12

// CheckDescriptors returns an error unless that many more can be opened. It is for places where running
// out would crash Go's runtime, or look like something else.
func CheckDescriptors(count int) error {
	for range count {
		fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
		if errors.Is(err, unix.EMFILE) {
			return fmt.Errorf("fewer than %d descriptors are left: %w", count, err)
		} else if err != nil {
			break
		}
		defer unix.Close(fd)
	}
	return nil
}
