package pt2pt

import (
	"dunlin/core/object"
	"dunlin/core/request"
)

// TestCancelled implements MPI_Test_cancelled.
func (p *Part) TestCancelled(s request.Status) (bool, error) { return s.Cancelled, nil }

// GetCount implements MPI_Get_count.
func (p *Part) GetCount(s request.Status, t *object.Datatype) (int64, error) {
	return t.Count(s.Bytes), nil
}

// GetElements implements MPI_Get_elements.
func (p *Part) GetElements(s request.Status, t *object.Datatype) (int64, error) {
	return t.Elements(s.Bytes), nil
}

// StatusSetElements implements MPI_Status_set_elements.
func (p *Part) StatusSetElements(s request.Status, t *object.Datatype, count int64) (_ request.Status, err error) {
	s.Bytes, err = t.SizeOfElements(count)
	return s, err
}

// StatusSetCancelled implements MPI_Status_set_cancelled.
func (p *Part) StatusSetCancelled(s request.Status, cancelled bool) (request.Status, error) {
	s.Cancelled = cancelled
	return s, nil
}

// StatusGetSource implements MPI_Status_get_source.
func (p *Part) StatusGetSource(s request.Status) (int, error) { return int(s.Source), nil }

// StatusSetSource implements MPI_Status_set_source.
func (p *Part) StatusSetSource(s request.Status, source int) (request.Status, error) {
	s.Source = int32(source)
	return s, nil
}

// StatusGetTag implements MPI_Status_get_tag.
func (p *Part) StatusGetTag(s request.Status) (int, error) { return int(s.Tag), nil }

// StatusSetTag implements MPI_Status_set_tag.
func (p *Part) StatusSetTag(s request.Status, tag int) (request.Status, error) {
	s.Tag = int32(tag)
	return s, nil
}

// StatusGetError implements MPI_Status_get_error.
func (p *Part) StatusGetError(s request.Status) (int, error) { return s.Error, nil }

// StatusSetError implements MPI_Status_set_error.
func (p *Part) StatusSetError(s request.Status, code int) (request.Status, error) {
	s.Error, s.HasError = code, true
	return s, nil
}
