package shm

import (
	"os"

	"golang.org/x/sys/unix"

	"dunlin/fabric/sys/limit"
)

// MapByToken maps the same zeroed memory for that many ranks of this host, which all give one secret token.
// Each calls done, if it is not nil, once all have returned. The memory is theirs to unmap.
func MapByToken(token string, ranks, size int) (memory []byte, done func(), err error) {
	limit.WantDescriptors(3)
	file, stop, err := share(&unix.SockaddrUnix{Name: "@dunlin-window-" + token}, ranks, size)
	if err != nil {
		return nil, nil, err
	}
	memory, err = unix.Mmap(file, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return memory, func() {
		stop()
		unix.Close(file)
	}, os.NewSyscallError("mmap", err)
}
