package remote

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"dunlin/fabric/sys/limit"
)

// Each side of a connection proves that it has the secret, without sending it:
//
//	mpiexec: a nonce
//	agent:   a nonce, its node's name, and a MAC of those three
//	mpiexec: another MAC of them
//
// All have fixed sizes, so a stranger has no say in what is allocated.
const (
	nonceSize = 32
	nameSize  = 256
)

const (
	// strangerLimit is how long a connection may take to prove itself.
	strangerLimit = time.Minute
	// strangersMax bounds the unproven connections beyond one for each agent. The oldest make way.
	strangersMax = 256
)

// A door admits one connection from each node, and then closes.
type door struct {
	listener net.Listener
	secret   string
	admitted map[string]chan net.Conn // by node

	mu       sync.Mutex
	awaited  map[string]bool
	unproven []net.Conn
}

func openDoor(listener net.Listener, secret string, nodes []string) *door {
	d := &door{listener: listener, secret: secret, admitted: map[string]chan net.Conn{}, awaited: map[string]bool{}}
	for _, node := range nodes {
		d.admitted[node], d.awaited[node] = make(chan net.Conn, 1), true
	}
	go d.accept()
	return d
}

func (d *door) accept() {
	for {
		conn, err := d.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // for descriptors to come free
			continue
		}
		d.mu.Lock()
		if d.unproven = append(d.unproven, conn); len(d.unproven) > len(d.admitted)+strangersMax {
			d.unproven[0].Close()
			d.unproven = d.unproven[1:]
		}
		d.mu.Unlock()
		go d.examine(conn)
	}
}

func (d *door) examine(conn net.Conn) {
	node, reply := challenge(conn, d.secret)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unproven = slices.DeleteFunc(d.unproven, func(other net.Conn) bool { return other == conn })
	if reply == nil || !d.awaited[node] {
		conn.Close()
		return
	}
	_, _ = conn.Write(reply) // the link notices if that failed
	d.admitted[node] <- conn
	if delete(d.awaited, node); len(d.awaited) == 0 {
		d.listener.Close()
	}
}

func (d *door) awaitsAny() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.awaited) > 0
}

// challenge returns the name that the other side has proved and our own proof, or else nil.
func challenge(conn net.Conn, secret string) (node string, reply []byte) {
	defer limit.AfterFunc(strangerLimit, func() { conn.Close() }).Stop()
	exchange := make([]byte, 2*nonceSize+nameSize+sha256.Size)
	_, _ = rand.Read(exchange[:nonceSize])
	if _, err := conn.Write(exchange[:nonceSize]); err != nil {
		return "", nil
	}
	_, err := io.ReadFull(conn, exchange[nonceSize:])
	signed, mac := exchange[:2*nonceSize+nameSize], exchange[2*nonceSize+nameSize:]
	if err != nil || !hmac.Equal(mac, sign(secret, "agent", signed)) {
		return "", nil
	}
	return string(bytes.TrimRight(signed[2*nonceSize:], "\x00")), sign(secret, "mpiexec", signed)
}

// knock is the agent's side.
func knock(conn net.Conn, secret, node string) error {
	signed := make([]byte, 2*nonceSize+nameSize)
	if _, err := io.ReadFull(conn, signed[:nonceSize]); err != nil {
		return err
	}
	_, _ = rand.Read(signed[nonceSize : 2*nonceSize])
	copy(signed[2*nonceSize:], node)
	if _, err := conn.Write(slices.Concat(signed[nonceSize:], sign(secret, "agent", signed))); err != nil {
		return err
	}
	reply := make([]byte, sha256.Size)
	if _, err := io.ReadFull(conn, reply); err != nil || !hmac.Equal(reply, sign(secret, "mpiexec", signed)) {
		return errors.New("the other end is not this job's mpiexec, or expects no agent from " + node)
	}
	return nil
}

func sign(secret, role string, message []byte) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(role))
	mac.Write(message)
	return mac.Sum(nil)
}
