package request

import (
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// Status is an MPI_Status. The program's error field is left alone unless HasError is set.
type Status struct {
	Source, Tag int32
	Bytes       int64
	StatusNotes
}

// StatusNotes are apart because the compiler keeps a struct in registers only up to four fields. Copying
// a larger one that has just been filled in stalls the processor.
type StatusNotes struct {
	Error     int
	HasError  bool
	Cancelled bool
	Verbatim  bool // the source and tag are the program's own numbers, and are not translated
}

var emptyStatus = Status{Source: std.ANY_SOURCE, Tag: std.ANY_TAG, StatusNotes: StatusNotes{HasError: true}}

// StatusOf converts the status of a transfer.
func StatusOf(s *p2p.Status) Status {
	return Status{Source: s.Source, Tag: s.Tag, Bytes: s.Bytes, StatusNotes: StatusNotes{Cancelled: s.Cancelled}}
}

// NoStatus is the outcome of an operation that receives nothing.
func NoStatus() Status { return Status{Source: std.ANY_SOURCE, Tag: std.ANY_TAG} }
