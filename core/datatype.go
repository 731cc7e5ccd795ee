package core

import (
	"dunlin/core/attr"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// A Datatype is one handle to a datatype. Whatever keeps it or its Type after the lock is released
// must first call Committed or pin.
type Datatype struct {
	*datatype.Type
	id         handle.ID
	committed  bool
	pinned     bool // its Type must never change, even after MPI_Type_free
	freed      bool
	reusable   bool // it owns its Type, and no callback has been given its handle
	name       string
	attributes attr.List
	reductions int         // with a user's function, which need the handle even after MPI_Type_free
	users      int         // types that are built on it, and have not pinned it
	members    []*Datatype // of which it is a user
	footprint  int         // while it is in the pool
}

// Committed reports whether t is fit for communication, and pins it for that.
func (t *Datatype) Committed() bool {
	t.pinned = true
	return t.committed
}

// pin returns the Type for something that keeps it.
func (t *Datatype) pin() *datatype.Type {
	t.pinned = true
	return t.Type
}

// Handle returns the datatype's handle.
func (t *Datatype) Handle() handle.ID {
	if t == nil {
		return std.DATATYPE_NULL
	}
	return t.id
}

func (p *Process) defineDatatypes() {
	p.unnamed = map[*datatype.Type]*Datatype{}
	for id := std.DATATYPE_NULL; id <= std.UB; id++ {
		if t := datatype.Predefined(id); t != nil {
			p.Datatypes.Define(handle.ID(id), &Datatype{Type: t, id: handle.ID(id), name: std.HandleName(id), committed: true})
		}
	}
}

// newDatatype returns a new, committed handle for a pinned derived type, and the one handle of a predefined type.
func (p *Process) newDatatype(t *datatype.Type, err error) (*Datatype, error) {
	switch {
	case err != nil || t == nil:
		return nil, err
	case t.ID() != 0:
		return p.Datatypes.Get(handle.ID(t.ID())), nil
	case t.IsPredefined() && p.unnamed[t] != nil:
		return p.unnamed[t], nil
	}
	made := &Datatype{Type: t, committed: true}
	made.id = p.Datatypes.Add(made)
	if t.IsPredefined() {
		p.unnamed[t] = made
	}
	return made, nil
}

// TypeCommit implements MPI_Type_commit.
func (p *Process) TypeCommit(t *Datatype) error {
	t.committed = true
	return nil
}

// TypeFree implements MPI_Type_free.
func (p *Process) TypeFree(t *Datatype) error {
	if t.IsPredefined() {
		return errs.Arg(std.ERR_TYPE, "datatype", "a predefined datatype cannot be freed")
	}
	if t.freed {
		return p.Datatypes.Invalid(t.id, "datatype")
	}
	if !t.reusable { // or else it has had no attributes
		if err := t.attributes.Clear(t.id); err != nil {
			return err
		}
	}
	if t.name != "" {
		t.name = ""
		p.Page.SetName(int32(t.id), "")
	}
	if t.freed = true; t.reductions == 0 {
		p.Datatypes.Remove(t.id)
		if t.users == 0 {
			p.typePool.put(t)
		}
	}
	return nil
}

// releaseType ends a use by a function of the program's.
func (p *Process) releaseType(t *Datatype) {
	t.reusable = false // whatever remembers that use knows t by its handle
	if t.reductions--; t.reductions == 0 && t.freed {
		p.Datatypes.Remove(t.id)
	}
}

// TypeSize implements MPI_Type_size.
func (p *Process) TypeSize(t *Datatype) (int64, error) { return t.Size(), nil }

// TypeGetExtent implements MPI_Type_get_extent.
func (p *Process) TypeGetExtent(t *Datatype) (lb, extent int64, _ error) {
	lb, extent = t.Extent()
	return lb, extent, nil
}

// TypeGetTrueExtent implements MPI_Type_get_true_extent.
func (p *Process) TypeGetTrueExtent(t *Datatype) (lb, extent int64, _ error) {
	lb, extent = t.TrueExtent()
	return lb, extent, nil
}

// TypeExtent implements MPI_Type_extent.
func (p *Process) TypeExtent(t *Datatype) (int64, error) {
	_, extent := t.Extent()
	return extent, nil
}

// TypeLb implements MPI_Type_lb.
func (p *Process) TypeLb(t *Datatype) (int64, error) {
	lb, _ := t.Extent()
	return lb, nil
}

// TypeUb implements MPI_Type_ub.
func (p *Process) TypeUb(t *Datatype) (int64, error) {
	lb, extent := t.Extent()
	return lb + extent, nil
}

// TypeSetName implements MPI_Type_set_name.
func (p *Process) TypeSetName(t *Datatype, name string) error {
	t.name = objectName(name)
	p.Page.SetName(int32(t.id), t.name)
	return nil
}

// TypeGetName implements MPI_Type_get_name.
func (p *Process) TypeGetName(t *Datatype) (string, error) {
	if t == nil {
		return "MPI_DATATYPE_NULL", nil
	}
	return t.name, nil
}

func errLargeCounts() error {
	return errs.Arg(std.ERR_TYPE, "datatype", "it was made with large counts, so only this function's _c form can describe it")
}

// TypeGetEnvelope implements MPI_Type_get_envelope.
func (p *Process) TypeGetEnvelope(form datatype.Form, t *Datatype) (integers, addresses, largeCounts, types int64, combiner int, err error) {
	e := t.Envelope()
	if e.LargeCounts > 0 && form == datatype.Ordinary {
		err = errLargeCounts()
	}
	return int64(e.Integers), int64(e.Addresses), int64(e.LargeCounts), int64(e.Types), t.Combiner(), err
}

// Integers are a constructor's integer arguments. Some are constants, depending on the combiner. They must not be changed.
type Integers struct {
	Combiner int
	Values   []int64
}

// TypeGetContents implements MPI_Type_get_contents.
func (p *Process) TypeGetContents(form datatype.Form, t *Datatype, maxIntegers, maxAddresses, maxLargeCounts, maxTypes int64,
) (_ Integers, addresses, largeCounts []int64, types []*Datatype, _ error) {
	var err error
	switch e := t.Envelope(); {
	case e.LargeCounts > 0 && form == datatype.Ordinary:
		err = errLargeCounts()
	case maxIntegers < int64(e.Integers):
		err = errNoRoom("max_integers", e.Integers)
	case maxAddresses < int64(e.Addresses):
		err = errNoRoom("max_addresses", e.Addresses)
	case maxLargeCounts < int64(e.LargeCounts):
		err = errNoRoom("max_large_counts", e.LargeCounts)
	case maxTypes < int64(e.Types):
		err = errNoRoom("max_datatypes", e.Types)
	}
	contents, named := t.pin().Contents() // the new handles share its members
	if named != nil || err != nil {
		return Integers{}, nil, nil, nil, firstError(named, err)
	}
	types = p.typePool.handed[:0]
	for _, old := range contents.Types {
		handed, _ := p.newDatatype(old, nil)
		types = append(types, handed)
	}
	return Integers{t.Combiner(), contents.Integers}, contents.Addresses, contents.LargeCounts, types, nil
}

func errNoRoom(name string, needed int) error {
	return errs.Arg(std.ERR_ARG, name, "the datatype has %d", needed)
}
