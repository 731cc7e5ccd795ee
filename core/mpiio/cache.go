package mpiio

import (
	"cmp"
	"sort"

	"golang.org/x/sys/unix"

	"dunlin/core/datatype"
	"dunlin/core/mount"
)

// A client of NFS widens a write to the whole page that it has cached, and so undoes other hosts' writes.
// Direct I/O moves exactly the bytes that are named, at any alignment, and needs no locks. It holds even
// for a single rank, since other hosts may have opened the file by themselves.

const (
	pageSize = 4 << 10
	// manyRuns is the number from which sending runs together saves more than a lock and a sync cost.
	manyRuns = 16
	// bounceSize is large enough for the client to have several requests under way.
	bounceSize = 8 << 20
)

func (d *disk) setFlags(flags int) error {
	_, err := unix.FcntlInt(uintptr(d.fd), unix.F_SETFL, flags)
	return failure(err, "use direct I/O on %q, without which hosts could overwrite each other's data", d.name)
}

func (d *disk) bypassCache() error {
	if d.direct = d.regular; !d.direct {
		return nil
	}
	return d.setFlags(unix.O_DIRECT)
}

// dropCache lets later reads see other hosts' writes.
func (d *disk) dropCache() error {
	if d.direct || !d.kind.Caches() {
		return nil
	}
	_, err := d.size()
	_ = unix.Fadvise(d.fd, 0, 0, unix.FADV_DONTNEED) // it fails only for what has no cache
	return err
}

// confirmSize returns where direct reads end. A client of NFS that holds a delegation does not ask the server for
// the size, and a second mount on its host does not recall that. Version 4.0 cannot decline one, and the program's
// own calls do not.
func (d *disk) confirmSize(claimed int64) (size int64, err error) {
	var last [2]byte
	from := max(claimed-1, 0)
	if n, err := d.fill(last[:], from); err != nil || from+n == claimed {
		return claimed, err
	}
	ended := func(offset int) bool {
		n, failed := d.fill(last[:1], int64(offset))
		err = cmp.Or(err, failed)
		return n == 0
	}
	beyond := int(claimed) + 1
	for beyond < maxOffset && !ended(beyond) {
		beyond *= 2
	}
	size = int64(sort.Search(beyond, ended))
	return size, err
}

// guard runs an access to the bytes that c sums up, with what atomic mode and the file system need around it.
func (d *disk) guard(c datatype.RunSummary, writing, atomic bool, access func() error) error {
	if writing {
		if err := d.checkLimit(c.High); err != nil {
			return err
		}
	}
	if !atomic && !d.direct {
		return access()
	}
	d.locking.Lock()
	defer d.locking.Unlock()
	if d.direct && d.kind == mount.Opaque {
		access = d.pastOpaqueCache(writing, access)
	}
	switch {
	case atomic && d.lockable:
		return d.locked(c, writing, access)
	case writing && d.kind == mount.NFS && c.Runs >= manyRuns && (c.High-c.Low)/c.Runs >= pageSize:
		return d.writeTogether(c.Low, access)
	}
	return access()
}

// pastOpaqueCache adds what FUSE needs beside direct I/O: it reads only up to the size that it remembers,
// and its daemon may hold writes back.
func (d *disk) pastOpaqueCache(writing bool, access func() error) func() error {
	return func() error {
		if writing {
			return cmp.Or(access(), d.sync())
		}
		_, err := d.size()
		return cmp.Or(err, access())
	}
}

// writeTogether sends runs on different pages through NFS's cache, since the server would wait for its disk
// after each direct one. The client does not widen writes while it has a lock on part of the file, even a
// local one. The access's first byte is a part that other writers do not want.
func (d *disk) writeTogether(low int64, access func() error) error {
	if d.lock(unix.F_OFD_SETLK, unix.F_WRLCK, low, low+1) != nil {
		return access()
	}
	err := d.setFlags(0)
	if err == nil {
		err = cmp.Or(access(), d.sync(), d.setFlags(unix.O_DIRECT))
	}
	return cmp.Or(err, failure(d.unlock(low, low+1), "lock or unlock %q", d.name))
}

// readDirectly goes by way of memory that no child inherits. After a fork, a direct read that is under way
// could otherwise fill the child's copy of a page; see open(2).
func (d *disk) readDirectly(p []byte, offset int64) (done int64, err error) {
	bounce, err := unix.Mmap(-1, 0, min(len(p), bounceSize), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err == nil {
		defer func() { _ = unix.Munmap(bounce) }() // it is mapped
		err = unix.Madvise(bounce, unix.MADV_DONTFORK)
	}
	if err != nil {
		return 0, failure(err, "get memory to read %q", d.name)
	}
	for whole := true; whole && done < int64(len(p)); {
		part := bounce[:min(int64(len(bounce)), int64(len(p))-done)]
		var n int64
		n, err = d.fill(part, offset+done)
		copy(p[done:], part[:n])
		done, whole = done+n, n == int64(len(part))
	}
	return done, err
}
