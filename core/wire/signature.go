package wire

// A Signature is a call signature. It says what call a message belongs to, so that its receiver can compare (core/check).
// Every collective's messages have one, and under DUNLIN_CHECK all of the program's do.
type Signature struct {
	Root      int32  // NoRoot, or a digest of the counts in a call that has no root and must agree on them
	BytesLow  uint32 // with BytesHigh, the size that the ranks must agree on
	Type      uint16 // the std constant that all elements have, a digest of them, or 0
	BytesHigh uint8
	Untagged  uint8  // the calls without a tag of their own since the last with one, and the bit Nonblocking
	Call      uint8  // 0 in a message without a signature
	Op        uint8  // a std constant, or 0
	Site      uint16 // as the sender numbers them; last, because it need not agree
}

// Values in a Signature. core/check has the other calls.
const (
	MessageCall = 1 // point-to-point
	NoRoot      = -1

	Nonblocking = 0x80
	// AnySize says that each message has its own size, or that the size is too large to hold.
	AnySize = 1<<40 - 1
)

// Bytes returns the size.
func (s *Signature) Bytes() int64 { return int64(s.BytesHigh)<<32 | int64(s.BytesLow) }

// SetBytes sets the size.
func (s *Signature) SetBytes(n int64) {
	n = min(n, AnySize)
	s.BytesLow, s.BytesHigh = uint32(n), uint8(n>>32)
}
