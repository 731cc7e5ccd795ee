package shm

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
)

// Opening a file through /proc needs nothing of its owner, so it is much quicker than MapByToken. It fails where
// processes cannot see each other's descriptors, as in separate containers.

// CreateFile makes an empty file, which others can map until end is called. If it cannot, MapFile will fail.
func CreateFile() (shared fabric.SharedFile, end func()) {
	file, err := unix.MemfdCreate("dunlin", unix.MFD_CLOEXEC)
	if err != nil {
		return fabric.SharedFile{}, func() {}
	}
	var stat unix.Stat_t
	if unix.Fstat(file, &stat) == nil {
		shared = fabric.SharedFile{PID: int32(os.Getpid()), Descriptor: int32(file), Device: stat.Dev, Inode: stat.Ino}
	}
	return shared, func() { unix.Close(file) }
}

// MapFile maps a file from CreateFile, to which all give the same size. The memory is the caller's to unmap.
func MapFile(shared fabric.SharedFile, size int) ([]byte, error) {
	path := fmt.Sprintf("/proc/%d/fd/%d", shared.PID, shared.Descriptor)
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || stat.Dev != shared.Device || stat.Ino != shared.Inode { // the pid may be another namespace's
		return nil, errors.New("its file is not in /proc")
	}
	file, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("open", err)
	}
	defer unix.Close(file)
	if err := growFile(file, size); err != nil {
		return nil, err
	}
	memory, err := unix.Mmap(file, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return memory, os.NewSyscallError("mmap", err)
}
