package pmi

import (
	"bytes"
	"fmt"
)

// A Decoder cuts a byte stream into messages. It does no I/O, so it serves blocking clients and
// event loops alike.
type Decoder struct {
	pending []byte
}

// Feed adds bytes that were read from the peer.
func (d *Decoder) Feed(data []byte) { d.pending = append(d.pending, data...) }

// Next returns the next message, or nil if its line is not complete yet.
func (d *Decoder) Next() (Message, error) {
	line, rest, complete := bytes.Cut(d.pending, []byte{'\n'})
	if len(line) > LineMax {
		return nil, fmt.Errorf("a PMI line is longer than %d bytes", LineMax)
	}
	if !complete {
		return nil, nil
	}
	d.pending = rest
	return Parse(string(line))
}
