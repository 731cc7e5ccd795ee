package core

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

func statusOf(s *p2p.Status) Status {
	return Status{Source: s.Source, Tag: s.Tag, Bytes: s.Bytes, StatusNotes: StatusNotes{Cancelled: s.Cancelled}}
}

// TestCancelled implements MPI_Test_cancelled.
func (p *Process) TestCancelled(s Status) (bool, error) { return s.Cancelled, nil }

// GetCount implements MPI_Get_count.
func (p *Process) GetCount(s Status, t *Datatype) (int64, error) { return t.Count(s.Bytes), nil }

// GetElements implements MPI_Get_elements.
func (p *Process) GetElements(s Status, t *Datatype) (int64, error) { return t.Elements(s.Bytes), nil }

// StatusSetElements implements MPI_Status_set_elements.
func (p *Process) StatusSetElements(s Status, t *Datatype, count int64) (_ Status, err error) {
	s.Bytes, err = t.SizeOfElements(count)
	return s, err
}

// StatusSetCancelled implements MPI_Status_set_cancelled.
func (p *Process) StatusSetCancelled(s Status, cancelled bool) (Status, error) {
	s.Cancelled = cancelled
	return s, nil
}

// StatusGetSource implements MPI_Status_get_source.
func (p *Process) StatusGetSource(s Status) (int, error) { return int(s.Source), nil }

// StatusSetSource implements MPI_Status_set_source.
func (p *Process) StatusSetSource(s Status, source int) (Status, error) {
	s.Source = int32(source)
	return s, nil
}

// StatusGetTag implements MPI_Status_get_tag.
func (p *Process) StatusGetTag(s Status) (int, error) { return int(s.Tag), nil }

// StatusSetTag implements MPI_Status_set_tag.
func (p *Process) StatusSetTag(s Status, tag int) (Status, error) {
	s.Tag = int32(tag)
	return s, nil
}

// StatusGetError implements MPI_Status_get_error.
func (p *Process) StatusGetError(s Status) (int, error) { return s.Error, nil }

// StatusSetError implements MPI_Status_set_error.
func (p *Process) StatusSetError(s Status, code int) (Status, error) {
	s.Error, s.HasError = code, true
	return s, nil
}
