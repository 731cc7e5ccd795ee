// Package wire has the formats of the frames that engines exchange. A frame is what a fabric carries in one piece.
//
// An eager message is sent at once, and takes credit. Any other goes by rendezvous:
//
//	sender     RTS            Data, Data, ...
//	receiver          CTS
//
// Fields are in the processor's byte order, and frames are read where they lie.
package wire

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"dunlin/fabric"
	"dunlin/fabric/ring"
)

// A Kind says what a frame is.
type Kind uint32

// These kinds have only an Envelope, and all but Short have 16 more bytes, before any data.
const (
	Short       Kind = 1 + iota // a whole eager message
	ShortSigned                 // the same, after a Signature
	ShortSync                   // the same, after the ID for which the sender wants an Ack
	Ack                         // the message with that ID has been received
)

// These kinds have a Header before any data.
const (
	Eager     Kind = Ack + 1 + iota // the start of a message; ID is set if the sender wants a CTS of no bytes
	EagerData                       // more of the last Eager
	RTS                             // request to send: a message's envelope and size, without data
	Offer                           // an RTS for a send that the receiver may buffer before it has a receive
	CTS                             // clear to send: message ID has matched, so send Size bytes of it
	Data                            // for the oldest unfinished CTS
	Credit                          // Size more bytes of eager data may be sent
	Cancel                          // withdraw message ID, unless it has matched
	Cancelled                       // message ID is withdrawn
	Control                         // part of a control message on the Topic in ID, with Size bytes still to come
)

// A Topic says whom a control message is for.
type Topic uint32

// The topics.
const (
	TopicDeadlock Topic = iota
	TopicCheck
	Topics // how many there are
)

// An Envelope starts every frame.
type Envelope struct {
	Kind    Kind
	Context uint32 // as the receiver numbers it
	Source  int32  // the sender's rank in the communicator
	Tag     int32
}

// Prefix returns the envelope as it is in memory.
func (e Envelope) Prefix() ring.Prefix {
	if cpu.IsBigEndian {
		return ring.Prefix{Low: uint64(e.Kind)<<32 | uint64(e.Context), High: uint64(e.Source)<<32 | uint64(uint32(e.Tag))}
	}
	return ring.Prefix{Low: uint64(e.Context)<<32 | uint64(e.Kind), High: uint64(e.Tag)<<32 | uint64(uint32(e.Source))}
}

// A Header is an envelope and what the longer protocols need.
type Header struct {
	Envelope
	Size int64
	ID   uint32 // the sender's number for the send
	// Streamed says that the data was written with streaming stores.
	Streamed bool
	// Key is the first word of a fabric.Key in an RTS or CTS, or 0. The KeyTail follows the header.
	Key       uint64
	Signature Signature
}

// Where data starts in a frame.
const (
	EnvelopeSize = int(unsafe.Sizeof(Envelope{}))
	SignedSize   = EnvelopeSize + int(unsafe.Sizeof(Signature{})) // also of ShortSync and Ack
	// HeaderSize puts data on a cache line in a ring, whose own header takes 8 bytes.
	HeaderSize = 56
)

// EnvelopeOf returns the envelope in a frame.
func EnvelopeOf(frame []byte) *Envelope {
	return (*Envelope)(unsafe.Pointer(unsafe.SliceData(frame[:EnvelopeSize])))
}

// HeaderOf returns the header in a frame.
func HeaderOf(frame []byte) *Header {
	return (*Header)(unsafe.Pointer(unsafe.SliceData(frame[:HeaderSize])))
}

// SignatureOf returns the signature in a ShortSigned frame.
func SignatureOf(frame []byte) *Signature {
	return (*Signature)(unsafe.Pointer(unsafe.SliceData(frame[EnvelopeSize:SignedSize])))
}

// IDPrefix returns what follows the envelope in a ShortSync or Ack frame.
func IDPrefix(id uint32) *ring.Prefix { return &ring.Prefix{Low: uint64(id)} }

// IDOf returns the ID in such a frame.
func IDOf(frame []byte) uint32 { return uint32((*ring.Prefix)(unsafe.Pointer(SignatureOf(frame))).Low) }

// KeyTail returns the words of a key after the first, without those at the end that are 0.
func KeyTail(key *fabric.Key) []byte {
	words := len(key)
	for words > 1 && key[words-1] == 0 {
		words--
	}
	return keyBytes(key)[8 : 8*words]
}

// KeyOf returns the key in an RTS or CTS.
func KeyOf(frame []byte) (key fabric.Key) {
	key[0] = HeaderOf(frame).Key
	copy(keyBytes(&key)[8:], frame[HeaderSize:])
	return key
}

func keyBytes(key *fabric.Key) []byte { return (*[unsafe.Sizeof(*key)]byte)(unsafe.Pointer(key))[:] }
