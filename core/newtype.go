package core

import "dunlin/core/datatype"

// derive gives a handle to a type that has been described in the pool's memory. old may be nil.
func (p *Process) derive(old *Datatype, draft datatype.Draft) (*Datatype, error) {
	var t *Datatype
	if p.typePool.pinnedBytes > 0 {
		t = p.typePool.takeSame(draft)
	}
	if t == nil {
		t = p.typePool.takeNext()
		if _, err := draft.Build(); err != nil {
			return nil, err
		}
	}
	t.id, t.committed, t.freed = p.Datatypes.Add(t), false, false
	if old != nil && old.reusable {
		t.adopt(old)
	}
	return t, nil
}

// TypeContiguous implements MPI_Type_contiguous.
func (p *Process) TypeContiguous(form datatype.Form, count int64, old *Datatype) (*Datatype, error) {
	return p.derive(old, p.typePool.next().AsContiguous(form, count, old.Type))
}

// TypeVector implements MPI_Type_vector.
func (p *Process) TypeVector(form datatype.Form, count, length, stride int64, old *Datatype) (*Datatype, error) {
	return p.derive(old, p.typePool.next().AsVector(form, count, length, stride, old.Type))
}

// TypeCreateHvector implements MPI_Type_create_hvector.
func (p *Process) TypeCreateHvector(form datatype.Form, count, length, stride int64, old *Datatype) (*Datatype, error) {
	return p.derive(old, p.typePool.next().AsHvector(form, count, length, stride, old.Type))
}

// TypeIndexed implements MPI_Type_indexed.
func (p *Process) TypeIndexed(form datatype.Form, lengths, displacements []int64, old *Datatype) (*Datatype, error) {
	return p.derive(old, p.typePool.next().AsIndexed(form, lengths, displacements, old.Type))
}

// TypeCreateHindexed implements MPI_Type_create_hindexed.
func (p *Process) TypeCreateHindexed(form datatype.Form, lengths, displacements []int64, old *Datatype) (*Datatype, error) {
	return p.derive(old, p.typePool.next().AsHindexed(form, lengths, displacements, old.Type))
}

// TypeCreateIndexedBlock implements MPI_Type_create_indexed_block.
func (p *Process) TypeCreateIndexedBlock(form datatype.Form, length int64, displacements []int64, old *Datatype) (*Datatype, error) {
	return p.derive(old, p.typePool.next().AsIndexedBlock(form, length, displacements, old.Type))
}

// TypeCreateHindexedBlock implements MPI_Type_create_hindexed_block.
func (p *Process) TypeCreateHindexedBlock(form datatype.Form, length int64, displacements []int64, old *Datatype) (*Datatype, error) {
	return p.derive(old, p.typePool.next().AsHindexedBlock(form, length, displacements, old.Type))
}

// TypeCreateStruct implements MPI_Type_create_struct.
func (p *Process) TypeCreateStruct(form datatype.Form, lengths, displacements []int64, olds []*Datatype) (*Datatype, error) {
	draft := p.typePool.next().AsStruct(form, lengths, displacements)
	members, derived := draft.Members()[:len(olds)], false
	for i, old := range olds {
		members[i], derived = old.Type, derived || old.reusable
	}
	t, err := p.derive(nil, draft)
	if err == nil && derived {
		for _, old := range olds {
			t.adopt(old)
		}
	}
	return t, err
}

// TypeCreateSubarray implements MPI_Type_create_subarray.
func (p *Process) TypeCreateSubarray(form datatype.Form, sizes, subsizes, starts []int64, order int, old *Datatype) (*Datatype, error) {
	return p.derive(old, p.typePool.next().AsSubarray(form, sizes, subsizes, starts, order, old.Type))
}

// TypeCreateDarray implements MPI_Type_create_darray.
func (p *Process) TypeCreateDarray(form datatype.Form, size, rank int, sizes []int64, distributions, arguments, grid []int,
	order int, old *Datatype) (*Datatype, error) {
	const few = 4
	var room [3][few]int64
	return p.derive(old, p.typePool.next().AsDarray(form, int64(size), int64(rank), sizes,
		widen(room[0][:0], distributions), widen(room[1][:0], arguments), widen(room[2][:0], grid), order, old.Type))
}

func widen(wide []int64, values []int) []int64 {
	for _, value := range values {
		wide = append(wide, int64(value))
	}
	return wide
}

// TypeCreateResized implements MPI_Type_create_resized.
func (p *Process) TypeCreateResized(form datatype.Form, old *Datatype, lb, extent int64) (*Datatype, error) {
	return p.derive(old, p.typePool.next().AsResized(form, old.Type, lb, extent))
}

// TypeDup implements MPI_Type_dup.
func (p *Process) TypeDup(old *Datatype) (*Datatype, error) {
	t, _ := p.derive(old, p.typePool.next().AsDup(old.Type)) // old did not overflow
	if t.committed = old.committed; old.attributes.Len() == 0 {
		return t, nil
	}
	t.reusable = false
	if err := old.attributes.CopyTo(old.id, &t.attributes); err != nil {
		return nil, firstError(err, p.TypeFree(t))
	}
	return t, nil
}

// TypeCreateF90Integer implements MPI_Type_create_f90_integer.
func (p *Process) TypeCreateF90Integer(digits int) (*Datatype, error) {
	return p.newDatatype(datatype.F90Integer(int64(digits)))
}

// TypeCreateF90Real implements MPI_Type_create_f90_real.
func (p *Process) TypeCreateF90Real(precision, exponents int) (*Datatype, error) {
	return p.newDatatype(datatype.F90Real(int64(precision), int64(exponents)))
}

// TypeCreateF90Complex implements MPI_Type_create_f90_complex.
func (p *Process) TypeCreateF90Complex(precision, exponents int) (*Datatype, error) {
	return p.newDatatype(datatype.F90Complex(int64(precision), int64(exponents)))
}

// TypeMatchSize implements MPI_Type_match_size.
func (p *Process) TypeMatchSize(class, size int) (*Datatype, error) {
	return p.newDatatype(datatype.MatchSize(class, int64(size)))
}

// TypeGetValueIndex implements MPI_Type_get_value_index.
func (p *Process) TypeGetValueIndex(value, index *Datatype) (*Datatype, error) {
	pair := datatype.ValueIndex(value.Type, index.Type)
	if pair != nil && pair.ID() == 0 && p.ABI == "openmpi" { // which has no combiner for such a pair
		return nil, nil
	}
	return p.newDatatype(pair, nil)
}
