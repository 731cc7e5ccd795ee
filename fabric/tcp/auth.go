package tcp

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/interjob"
)

// A connection starts with four messages of fixed sizes, in which both ends prove the job's secret
// without sending it:
//
//	caller    hello      who calls whom and why, a nonce, and a signature
//	listener  challenge  its own nonce, and a signature of both
//	caller    proof      another signature of both
//	listener  verdict    whether this is the pair's connection
//
// Every signature covers the address that was called, so that nobody can pass a call on to its
// real target and sit in between.
const (
	magic = "dunlin\x00\x03" // ends with the version of the protocol, core/wire's frames included

	nonceSize     = 16
	hostSize      = 64
	signatureSize = sha256.Size
	helloSize     = len(magic) + 1 + 4 + 4 + hostSize + len(interjob.JobKey{}) + nonceSize + signatureSize
	challengeSize = nonceSize + signatureSize

	accepted = 'y'
	crossed  = 'n' // another call serves the purpose
)

// What a connection is for.
const (
	forData = iota + 1
	forWatch
	forAbort // after the verdict, the caller sends the job's exit status
	forPort
)

// The labels keep a signature for one message from serving for another.
const (
	signsHello = iota
	signsChallenge
	signsProof
)

type secret []byte

// A hello is the content of the first message.
type hello struct {
	purpose  byte
	from, to fabric.Peer
	host     string
	job      interjob.JobKey // of a caller from another job; from is then its rank, and to a port name's number
}

// A transcript is what a connection's signatures cover so far.
type transcript struct {
	secret secret
	text   []byte
}

func (s secret) transcript(called netip.AddrPort) transcript {
	ip := called.Addr().As16()
	return transcript{s, binary.BigEndian.AppendUint16(ip[:], called.Port())}
}

func (t *transcript) signature(label byte) []byte {
	mac := hmac.New(sha256.New, t.secret)
	mac.Write([]byte{label})
	mac.Write(t.text)
	return mac.Sum(nil)
}

// sign returns the message for a body.
func (t *transcript) sign(label byte, body []byte) []byte {
	t.text = append(t.text, body...)
	return slices.Concat(body, t.signature(label))
}

// verify checks a message from sign.
func (t *transcript) verify(label byte, message []byte) bool {
	split := len(message) - signatureSize
	t.text = append(t.text, message[:split]...)
	return hmac.Equal(message[split:], t.signature(label))
}

func nonce() []byte {
	random := make([]byte, nonceSize)
	_, _ = rand.Read(random) // it cannot fail
	return random
}

func (t *transcript) writeHello(h hello) []byte {
	body := append([]byte(magic), h.purpose)
	body = binary.BigEndian.AppendUint32(body, uint32(h.from))
	body = binary.BigEndian.AppendUint32(body, uint32(h.to))
	var host [hostSize]byte
	copy(host[:], h.host)
	return t.sign(signsHello, slices.Concat(body, host[:], h.job[:], nonce()))
}

// readHello accepts only a call to self, from another rank of a job of that size.
func (t *transcript) readHello(message []byte, self fabric.Peer, size int) (hello, bool) {
	h, ok := parseHello(message)
	if !ok || !t.verify(signsHello, message) {
		return hello{}, false
	}
	return h, h.purpose >= forData && h.purpose <= forAbort && h.to == self && h.from != self && h.from >= 0 && int(h.from) < size
}

// parseHello does not look at the signature.
func parseHello(message []byte) (hello, bool) {
	if len(message) != helloSize || !mayBeHello(message) {
		return hello{}, false
	}
	fields := message[len(magic):]
	return hello{
		purpose: fields[0], from: fabric.Peer(binary.BigEndian.Uint32(fields[1:])), to: fabric.Peer(binary.BigEndian.Uint32(fields[5:])),
		host: unix.ByteSliceToString(fields[9:][:hostSize]), job: interjob.JobKey(fields[9+hostSize:]),
	}, true
}

func mayBeHello(start []byte) bool {
	return bytes.HasPrefix([]byte(magic), start[:min(len(start), len(magic))])
}
