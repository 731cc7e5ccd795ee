package datatypes

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
)

// TypeContiguous implements MPI_Type_contiguous.
func (p *Part) TypeContiguous(form datatype.Form, count int64, old *object.Datatype) (*object.Datatype, error) {
	return p.objects.Derive(old, p.objects.NextType().AsContiguous(form, count, old.Type))
}

// TypeVector implements MPI_Type_vector.
func (p *Part) TypeVector(form datatype.Form, count, length, stride int64, old *object.Datatype) (*object.Datatype, error) {
	return p.objects.Derive(old, p.objects.NextType().AsVector(form, count, length, stride, old.Type))
}

// TypeCreateHvector implements MPI_Type_create_hvector.
func (p *Part) TypeCreateHvector(form datatype.Form, count, length, stride int64, old *object.Datatype) (*object.Datatype, error) {
	return p.objects.Derive(old, p.objects.NextType().AsHvector(form, count, length, stride, old.Type))
}

// TypeIndexed implements MPI_Type_indexed.
func (p *Part) TypeIndexed(form datatype.Form, lengths, displacements []int64, old *object.Datatype) (*object.Datatype, error) {
	return p.objects.Derive(old, p.objects.NextType().AsIndexed(form, lengths, displacements, old.Type))
}

// TypeCreateHindexed implements MPI_Type_create_hindexed.
func (p *Part) TypeCreateHindexed(form datatype.Form, lengths, displacements []int64, old *object.Datatype) (*object.Datatype, error) {
	return p.objects.Derive(old, p.objects.NextType().AsHindexed(form, lengths, displacements, old.Type))
}

// TypeCreateIndexedBlock implements MPI_Type_create_indexed_block.
func (p *Part) TypeCreateIndexedBlock(form datatype.Form, length int64, displacements []int64, old *object.Datatype) (*object.Datatype, error) {
	return p.objects.Derive(old, p.objects.NextType().AsIndexedBlock(form, length, displacements, old.Type))
}

// TypeCreateHindexedBlock implements MPI_Type_create_hindexed_block.
func (p *Part) TypeCreateHindexedBlock(form datatype.Form, length int64, displacements []int64, old *object.Datatype) (*object.Datatype, error) {
	return p.objects.Derive(old, p.objects.NextType().AsHindexedBlock(form, length, displacements, old.Type))
}

// TypeCreateStruct implements MPI_Type_create_struct.
func (p *Part) TypeCreateStruct(form datatype.Form, lengths, displacements []int64, olds []*object.Datatype) (*object.Datatype, error) {
	return p.objects.DeriveStruct(olds, p.objects.NextType().AsStruct(form, lengths, displacements))
}

// TypeCreateSubarray implements MPI_Type_create_subarray.
func (p *Part) TypeCreateSubarray(form datatype.Form, sizes, subsizes, starts []int64, order int, old *object.Datatype) (*object.Datatype, error) {
	return p.objects.Derive(old, p.objects.NextType().AsSubarray(form, sizes, subsizes, starts, order, old.Type))
}

// TypeCreateDarray implements MPI_Type_create_darray.
func (p *Part) TypeCreateDarray(form datatype.Form, size, rank int, sizes []int64, distributions, arguments, grid []int,
	order int, old *object.Datatype) (*object.Datatype, error) {
	const few = 4
	var room [3][few]int64
	return p.objects.Derive(old, p.objects.NextType().AsDarray(form, int64(size), int64(rank), sizes,
		widen(room[0][:0], distributions), widen(room[1][:0], arguments), widen(room[2][:0], grid), order, old.Type))
}

func widen(wide []int64, values []int) []int64 {
	for _, value := range values {
		wide = append(wide, int64(value))
	}
	return wide
}

// TypeCreateResized implements MPI_Type_create_resized.
func (p *Part) TypeCreateResized(form datatype.Form, old *object.Datatype, lb, extent int64) (*object.Datatype, error) {
	return p.objects.Derive(old, p.objects.NextType().AsResized(form, old.Type, lb, extent))
}

// TypeDup implements MPI_Type_dup.
func (p *Part) TypeDup(old *object.Datatype) (*object.Datatype, error) {
	t, _ := p.objects.Derive(old, p.objects.NextType().AsDup(old.Type)) // old did not overflow
	if t.Committed = old.Committed; old.Attributes.Len() == 0 {
		return t, nil
	}
	if err := old.Attributes.CopyTo(old.Handle(), t.OpenAttributes()); err != nil {
		return nil, errs.First(err, p.objects.FreeType(t))
	}
	return t, nil
}

// TypeCreateF90Integer implements MPI_Type_create_f90_integer.
func (p *Part) TypeCreateF90Integer(digits int) (*object.Datatype, error) {
	return p.objects.NewDatatype(datatype.F90Integer(int64(digits)))
}

// TypeCreateF90Real implements MPI_Type_create_f90_real.
func (p *Part) TypeCreateF90Real(precision, exponents int) (*object.Datatype, error) {
	return p.objects.NewDatatype(datatype.F90Real(int64(precision), int64(exponents)))
}

// TypeCreateF90Complex implements MPI_Type_create_f90_complex.
func (p *Part) TypeCreateF90Complex(precision, exponents int) (*object.Datatype, error) {
	return p.objects.NewDatatype(datatype.F90Complex(int64(precision), int64(exponents)))
}

// TypeMatchSize implements MPI_Type_match_size.
func (p *Part) TypeMatchSize(class, size int) (*object.Datatype, error) {
	return p.objects.NewDatatype(datatype.MatchSize(class, int64(size)))
}

// TypeGetValueIndex implements MPI_Type_get_value_index.
func (p *Part) TypeGetValueIndex(value, index *object.Datatype) (*object.Datatype, error) {
	pair := datatype.ValueIndex(value.Type, index.Type)
	if pair != nil && pair.ID() == 0 && p.inst.ABI == "openmpi" { // which has no combiner for such a pair
		return nil, nil
	}
	return p.objects.NewDatatype(pair, nil)
}
