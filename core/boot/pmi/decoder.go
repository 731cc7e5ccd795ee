package pmi

import (
	"bytes"
	"cmp"
	"fmt"
)

// A Decoder cuts a byte stream into messages. It does no I/O, so it serves blocking clients and
// event loops alike.
type Decoder struct {
	// Limit is the length of the longest line. Zero means LineMax.
	Limit int

	pending []byte
}

// Feed adds bytes that were read from the peer.
func (d *Decoder) Feed(data []byte) { d.pending = append(d.pending, data...) }

// Next returns the next message, or nil if its line is not complete yet.
func (d *Decoder) Next() (Message, error) {
	line, rest, complete := bytes.Cut(d.pending, []byte{'\n'})
	if limit := cmp.Or(d.Limit, LineMax); len(line) > limit {
		return nil, fmt.Errorf("a PMI line is longer than %d bytes", limit)
	}
	if !complete {
		return nil, nil
	}
	d.pending = rest
	return Parse(string(line))
}
