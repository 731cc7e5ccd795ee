// Package attributes has the calls that cache attributes on communicators, datatypes and windows.
package attributes

import (
	"dunlin/core/attr"
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/instance"
	"dunlin/core/lenience"
	"dunlin/core/object"
	"dunlin/core/std"
)

// A Part is one rank's share of this package.
type Part struct {
	inst     *instance.Instance
	objects  *object.Tables
	lenience *lenience.Policy
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables, policy *lenience.Policy) Part {
	return Part{inst: inst, objects: objects, lenience: policy}
}

// ownKey returns a keyval that the program has made for objects of one kind, or nil.
func (p *Part) ownKey(keyval int, kind uint8) *attr.Key {
	if key := p.objects.Keys.Added(int64(keyval)); key != nil && key.Kind == kind {
		return key
	}
	return nil
}

// badKey says why ownKey has found none.
func (p *Part) badKey(keyval int, kind uint8) error {
	nouns := map[uint8]string{handle.Comm: p.objects.Comms.Noun, handle.Datatype: p.objects.Datatypes.Noun, handle.Win: p.objects.Wins.Noun}
	switch key, err := p.objects.Keys.Find(handle.ID(keyval), "keyval"); {
	case err != nil:
		return err
	case key.Kind != kind:
		return errs.Arg(std.ERR_KEYVAL, "keyval", "it is for a %s, not a %s", nouns[key.Kind], nouns[kind])
	}
	return errs.Arg(std.ERR_KEYVAL, "keyval", "a predefined attribute can only be read")
}

func (p *Part) freeKey(keyval int, kind uint8) error {
	key := p.ownKey(keyval, kind)
	if key == nil {
		return p.badKey(keyval, kind)
	}
	if !key.Freed { // while attributes still use the key, other MPIs let a program free it twice
		key.Freed = true
		key.Release()
	}
	return nil
}

func (p *Part) setAttribute(list *attr.List, kind uint8, id handle.ID, keyval int, value attr.Value) error {
	if key := p.ownKey(keyval, kind); key != nil {
		return list.Set(id, key, value)
	}
	return p.badKey(keyval, kind)
}

// getAttribute gives any communicator the environment. The standard promises it on MPI_COMM_WORLD, and
// programs ask others.
func (p *Part) getAttribute(list *attr.List, kind uint8, keyval int) (*attr.Value, bool, error) {
	key := p.objects.Keys.Get(handle.ID(keyval))
	switch {
	case key == nil:
		return nil, false, p.badKey(keyval, kind)
	case key.Kind != kind:
		return nil, false, p.lenience.Tolerate(check.OtherKindKey, nil, p.badKey(keyval, kind))
	case key.Predefined != nil:
		return key.Predefined, true, nil
	}
	value := list.Get(key)
	return value, value != nil, nil
}

func (p *Part) deleteAttribute(list *attr.List, kind uint8, id handle.ID, keyval int) error {
	if key := p.ownKey(keyval, kind); key != nil {
		return list.Delete(id, key)
	}
	return p.badKey(keyval, kind)
}

// CommCreateKeyval implements MPI_Comm_create_keyval.
func (p *Part) CommCreateKeyval(copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	return int(p.objects.NewKey(handle.Comm, copier, deleter, state)), nil
}

// CommFreeKeyval implements MPI_Comm_free_keyval.
func (p *Part) CommFreeKeyval(keyval int) error { return p.freeKey(keyval, handle.Comm) }

// CommSetAttr implements MPI_Comm_set_attr.
func (p *Part) CommSetAttr(c *object.Comm, keyval int, value attr.Value) error {
	return p.setAttribute(&c.Attributes, handle.Comm, c.Handle(), keyval, value)
}

// CommGetAttr implements MPI_Comm_get_attr.
func (p *Part) CommGetAttr(c *object.Comm, keyval int) (*attr.Value, bool, error) {
	return p.getAttribute(&c.Attributes, handle.Comm, keyval)
}

// CommDeleteAttr implements MPI_Comm_delete_attr.
func (p *Part) CommDeleteAttr(c *object.Comm, keyval int) error {
	return p.deleteAttribute(&c.Attributes, handle.Comm, c.Handle(), keyval)
}

// TypeCreateKeyval implements MPI_Type_create_keyval.
func (p *Part) TypeCreateKeyval(copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	return int(p.objects.NewKey(handle.Datatype, copier, deleter, state)), nil
}

// TypeFreeKeyval implements MPI_Type_free_keyval.
func (p *Part) TypeFreeKeyval(keyval int) error { return p.freeKey(keyval, handle.Datatype) }

// TypeSetAttr implements MPI_Type_set_attr.
func (p *Part) TypeSetAttr(t *object.Datatype, keyval int, value attr.Value) error {
	return p.setAttribute(t.OpenAttributes(), handle.Datatype, t.Handle(), keyval, value)
}

// TypeGetAttr implements MPI_Type_get_attr.
func (p *Part) TypeGetAttr(t *object.Datatype, keyval int) (*attr.Value, bool, error) {
	return p.getAttribute(&t.Attributes, handle.Datatype, keyval)
}

// TypeDeleteAttr implements MPI_Type_delete_attr.
func (p *Part) TypeDeleteAttr(t *object.Datatype, keyval int) error {
	return p.deleteAttribute(&t.Attributes, handle.Datatype, t.Handle(), keyval)
}

// WinCreateKeyval implements MPI_Win_create_keyval.
func (p *Part) WinCreateKeyval(copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	return int(p.objects.NewKey(handle.Win, copier, deleter, state)), nil
}

// WinFreeKeyval implements MPI_Win_free_keyval.
func (p *Part) WinFreeKeyval(keyval int) error { return p.freeKey(keyval, handle.Win) }

// WinSetAttr implements MPI_Win_set_attr.
func (p *Part) WinSetAttr(w *object.Win, keyval int, value attr.Value) error {
	return p.setAttribute(&w.Attributes, handle.Win, w.Handle(), keyval, value)
}

// WinGetAttr implements MPI_Win_get_attr.
func (p *Part) WinGetAttr(w *object.Win, keyval int) (*attr.Value, bool, error) {
	if i := uint(keyval - std.WIN_BASE); i < uint(len(w.Predefined)) {
		return &w.Predefined[i], true, nil
	}
	return p.getAttribute(&w.Attributes, handle.Win, keyval)
}

// WinDeleteAttr implements MPI_Win_delete_attr.
func (p *Part) WinDeleteAttr(w *object.Win, keyval int) error {
	return p.deleteAttribute(&w.Attributes, handle.Win, w.Handle(), keyval)
}
