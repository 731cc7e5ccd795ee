package object

import (
	"dunlin/core/attr"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/std"
)

// A Datatype is one handle to a datatype. Whatever keeps it or its Type after the lock is released
// must first call Pin.
type Datatype struct {
	*datatype.Type
	id         handle.ID
	Committed  bool
	pinned     bool // its Type must never change, even after MPI_Type_free
	freed      bool
	reusable   bool // it owns its Type, and no callback has been given its handle
	Name       string
	Attributes attr.List
	callbacks  int         // uses by a function of the program's, which need the handle even after MPI_Type_free
	users      int         // types that are built on it, and have not pinned it
	members    []*Datatype // of which it is a user
	footprint  int         // while it is in the pool
}

// Pin returns the Type for something that keeps it.
func (t *Datatype) Pin() *datatype.Type {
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

// Owned tells a leak from a handle that only waits for a reduction to end, or cannot be freed.
func (t *Datatype) Owned() bool { return !t.freed && !t.IsPredefined() }

// Describe returns an object that only names a predefined datatype. It serves before MPI has started.
func Describe(id handle.ID) *Datatype { return &Datatype{id: id} }

// OpenAttributes returns the attributes, for a change. Their callbacks get the handle, so the object is never used again.
func (t *Datatype) OpenAttributes() *attr.List {
	t.reusable = false
	return &t.Attributes
}

// RetainForCallback keeps the handle valid for a function of the program's, and returns t.
func (t *Datatype) RetainForCallback() *Datatype {
	t.callbacks++
	return t
}

func (p *Tables) defineDatatypes() {
	p.unnamed = map[*datatype.Type]*Datatype{}
	for id := std.DATATYPE_NULL; id <= std.UB; id++ {
		if t := datatype.Predefined(id); t != nil {
			p.Datatypes.Define(handle.ID(id), &Datatype{Type: t, id: handle.ID(id), Name: std.HandleName(id), Committed: true})
		}
	}
}

// NewDatatype returns a new, committed handle for a pinned derived type, and the one handle of a predefined type.
func (p *Tables) NewDatatype(t *datatype.Type, err error) (*Datatype, error) {
	switch {
	case err != nil || t == nil:
		return nil, err
	case t.ID() != 0:
		return p.Datatypes.Get(handle.ID(t.ID())), nil
	case t.IsPredefined() && p.unnamed[t] != nil:
		return p.unnamed[t], nil
	}
	made := &Datatype{Type: t, Committed: true}
	made.id = p.Datatypes.Add(made)
	if t.IsPredefined() {
		p.unnamed[t] = made
	}
	return made, nil
}

// FreeType deletes a datatype's attributes, and ends its handle once no callback needs that.
func (p *Tables) FreeType(t *Datatype) error {
	if t.IsPredefined() {
		return errs.Arg(std.ERR_TYPE, "datatype", "a predefined datatype cannot be freed")
	}
	if t.freed {
		return p.Datatypes.Invalid(t.id, "datatype")
	}
	if !t.reusable { // or else it has had no attributes
		if err := t.Attributes.Clear(t.id); err != nil {
			return err
		}
	}
	if t.Name != "" {
		t.Name = ""
		p.inst.Page.SetName(int32(t.id), "")
	}
	if t.freed = true; t.callbacks == 0 {
		p.Datatypes.Remove(t.id)
		if t.users == 0 {
			p.typePool.put(t)
		}
	}
	return nil
}

// ReleaseType undoes RetainForCallback.
func (p *Tables) ReleaseType(t *Datatype) {
	t.reusable = false // whatever remembers that use knows t by its handle
	if t.callbacks--; t.callbacks == 0 && t.freed {
		p.Datatypes.Remove(t.id)
	}
}
