package shm

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/sys/limit"
)

// share returns a memory file that is the same for all of the job's ranks on this host.
// The first rank to bind the host's abstract socket hands its file to the others until stop is
// called. Nothing has a name in the file system, so nothing can be left behind, and neither
// /dev/shm nor process ids play any part.
func share(address *unix.SockaddrUnix, ranks, size int) (file int, stop func(), err error) {
	// Each rank makes a file first, so that the one that wins the socket has one.
	if file, err = newMemfd(size); err != nil || ranks == 1 {
		return file, func() {}, err
	}
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		unix.Close(file)
		return -1, nil, os.NewSyscallError("socket", err)
	}
	if owner, err := bindOrConnect(socket, address); !owner {
		unix.Close(file)
		defer unix.Close(socket)
		if err == nil {
			file, err = receiveFile(socket)
		}
		return file, func() {}, err
	}
	if err := unix.Listen(socket, ranks); err != nil {
		unix.Close(file)
		unix.Close(socket)
		return -1, nil, os.NewSyscallError("listen", err)
	}
	stopped := make(chan struct{})
	go func() {
		serveFile(socket, file)
		close(stopped)
	}()
	return file, func() {
		_ = unix.Shutdown(socket, unix.SHUT_RDWR) // ends the accept
		<-stopped
		unix.Close(socket)
	}, nil
}

// agreeOnAddress gives each host a name of its own, since anyone on a host can see one that is in use.
// Ranks that want files of different sizes get different names.
func agreeOnAddress(job fabric.Job, ranks []fabric.Peer, size int) (*unix.SockaddrUnix, error) {
	first := int(ranks[0])
	key := tokenKey(first)
	if job.Rank() == first {
		if err := job.Put(key, rand.Text()); err != nil {
			return nil, err
		}
	}
	if err := job.Barrier(); err != nil {
		return nil, err
	}
	token, err := job.Get(first, key)
	return &unix.SockaddrUnix{Name: fmt.Sprint("@dunlin-shm-", token, "-", size)}, err
}

func tokenKey(first int) string { return fmt.Sprint("dunlin-shm-", first) }

// JobToken returns a random text that all ranks have in common once they have called Open. It is no secret.
func JobToken(job fabric.Job) (string, error) { return job.Get(0, tokenKey(0)) }

func newMemfd(size int) (int, error) {
	file, err := unix.MemfdCreate("dunlin", unix.MFD_CLOEXEC)
	if err != nil {
		return -1, os.NewSyscallError("memfd_create", err)
	}
	if err := growFile(file, size); err != nil {
		unix.Close(file)
		return -1, err
	}
	return file, nil
}

// growFile sets the file's size. Pages cost nothing until they are touched.
func growFile(file, size int) error {
	// Past the limit the kernel would kill the process with SIGXFSZ.
	var most unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &most) == nil && most.Cur < uint64(size) {
		return fmt.Errorf("it needs a file size limit (ulimit -f) of at least %d KiB, and the limit is %d KiB", size>>10, most.Cur>>10)
	}
	return os.NewSyscallError("ftruncate", again(func() error { return unix.Ftruncate(file, int64(size)) }))
}

// bindOrConnect waits for an owner that has bound the address and is not listening yet.
func bindOrConnect(socket int, address *unix.SockaddrUnix) (owner bool, _ error) {
	for {
		if err := unix.Bind(socket, address); !errors.Is(err, unix.EADDRINUSE) {
			return err == nil, os.NewSyscallError("bind", err)
		}
		if err := again(func() error { return unix.Connect(socket, address) }); !errors.Is(err, unix.ECONNREFUSED) {
			return false, os.NewSyscallError("connect", err)
		}
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 100_000}, nil)
	}
}

func serveFile(socket, file int) {
	for {
		// An accept that lacks a descriptor fails even if nobody is calling. A later rank would then
		// become a second owner, and no rank would know.
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: unix.POLLIN}}, -1); errors.Is(err, unix.EINTR) {
			continue
		}
		client, _, err := unix.Accept4(socket, unix.SOCK_CLOEXEC)
		switch {
		case err == nil:
			if sameUser(client) {
				// A client that gets nothing reports it.
				_ = again(func() error { return unix.Sendmsg(client, []byte{0}, unix.UnixRights(file), nil, unix.MSG_NOSIGNAL) })
			}
			unix.Close(client)
		case errors.Is(err, unix.EMFILE) && limit.RaiseDescriptors():
		case !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ECONNABORTED):
			// Only closing the socket ends the wait of the clients in its queue. Its number stays in use.
			_ = unix.Dup3(file, socket, unix.O_CLOEXEC)
			return
		}
	}
}

func receiveFile(socket int) (int, error) {
	if !sameUser(socket) {
		return -1, errors.New("the rank that owns it runs as another user")
	}
	control := make([]byte, unix.CmsgSpace(4))
	var length int
	if err := again(func() (err error) {
		_, length, _, _, err = unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
		return err
	}); errors.Is(err, unix.ECONNRESET) {
		return -1, errors.New("the rank that owns it has ended, or has reached its ulimit -n")
	} else if err != nil {
		return -1, os.NewSyscallError("recvmsg", err)
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:length]); len(messages) == 1 {
		if files, _ := unix.ParseUnixRights(&messages[0]); len(files) == 1 {
			return files[0], nil
		}
	}
	return -1, errors.New("no descriptor arrived from the rank that owns it" + limit.OnDescriptors())
}

func sameUser(socket int) bool {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	return err == nil && int(peer.Uid) == os.Geteuid()
}

// again repeats a system call that a signal interrupted.
func again(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
