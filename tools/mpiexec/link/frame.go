package link

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A frame is a mark, a 32-bit length and that many bytes. An empty one is a heartbeat.
const (
	frameMark  = 0xD7 // never the start of a line of ASCII
	headerSize = 5
	// frameMax has room for the longest line of output, and for the description of the largest job.
	frameMax = 64 << 20
)

// ErrMalformed reports bytes that no link would send.
var ErrMalformed = errors.New("something else has written to the link")

func appendFrame(to, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32(append(to, frameMark), uint32(len(payload))), payload...)
}

// readFrame replaces the contents of payload, which grows as bytes arrive and not as the header claims.
func readFrame(from io.Reader, payload *bytes.Buffer) error {
	var header [headerSize]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if header[0] != frameMark || size > frameMax {
		return fmt.Errorf("%w: %q", ErrMalformed, header[:])
	}
	payload.Reset()
	_, err := io.CopyN(payload, from, int64(size))
	return err
}
