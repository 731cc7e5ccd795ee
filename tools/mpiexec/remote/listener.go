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
// All have fixed sizes, so an unknown client cannot make mpiexec allocate memory.
const (
	nonceSize = 32
	nameSize  = 256
)

const (
	// handshakeLimit is how long a connection may take to authenticate.
	handshakeLimit = time.Minute
	// handshakesMax bounds the unauthenticated connections, beyond one for each agent. The oldest are dropped.
	handshakesMax = 256
)

// A listener accepts one authenticated connection from each node, and then closes.
type listener struct {
	socket   net.Listener
	secret   string
	admitted map[string]chan net.Conn // by node

	mu          sync.Mutex
	awaited     map[string]bool
	handshaking []net.Conn
}

func newListener(socket net.Listener, secret string, nodes []string) *listener {
	l := &listener{socket: socket, secret: secret, admitted: map[string]chan net.Conn{}, awaited: map[string]bool{}}
	for _, node := range nodes {
		l.admitted[node], l.awaited[node] = make(chan net.Conn, 1), true
	}
	go l.accept()
	return l
}

func (l *listener) accept() {
	for {
		conn, err := l.socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // for descriptors to come free
			continue
		}
		l.mu.Lock()
		if l.handshaking = append(l.handshaking, conn); len(l.handshaking) > len(l.admitted)+handshakesMax {
			l.handshaking[0].Close()
			l.handshaking = l.handshaking[1:]
		}
		l.mu.Unlock()
		go l.admit(conn)
	}
}

func (l *listener) admit(conn net.Conn) {
	node, reply := challenge(conn, l.secret)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.handshaking = slices.DeleteFunc(l.handshaking, func(other net.Conn) bool { return other == conn })
	if reply == nil || !l.awaited[node] {
		conn.Close()
		return
	}
	_, _ = conn.Write(reply) // the link notices if that failed
	l.admitted[node] <- conn
	if delete(l.awaited, node); len(l.awaited) == 0 {
		l.socket.Close()
	}
}

func (l *listener) awaitsAny() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.awaited) > 0
}

// challenge returns the name that the other side has proved and our own proof, or else nil.
func challenge(conn net.Conn, secret string) (node string, reply []byte) {
	defer limit.AfterFunc(handshakeLimit, func() { conn.Close() }).Stop()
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

// authenticate is the agent's side of the handshake.
func authenticate(conn net.Conn, secret, node string) error {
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
