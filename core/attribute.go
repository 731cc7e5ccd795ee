package core

import (
	"dunlin/core/attr"
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/std"
)

func (p *Process) createKey(kind uint8, copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	key := p.spareKeys.Take()
	key.Kind, key.Copy, key.Delete, key.State = kind, copier, deleter, state
	key.Users, key.Freed, key.Owner, key.ID = 1, false, (*keyOwner)(p), p.Keys.Add(key)
	return int(key.ID), nil
}

type keyOwner Process

// DisposeOfKey implements attr.Keys.
func (o *keyOwner) DisposeOfKey(key *attr.Key) {
	o.Keys.Remove(key.ID)
	o.spareKeys.keep((*Process)(o), key)
}

// ownKey returns a keyval that the program has made for objects of one kind, or nil.
func (p *Process) ownKey(keyval int, kind uint8) *attr.Key {
	if key := p.Keys.Added(int64(keyval)); key != nil && key.Kind == kind {
		return key
	}
	return nil
}

// badKey says why ownKey has found none.
func (p *Process) badKey(keyval int, kind uint8) error {
	nouns := map[uint8]string{handle.Comm: p.Comms.Noun, handle.Datatype: p.Datatypes.Noun, handle.Win: p.Wins.Noun}
	switch key, err := p.Keys.Find(handle.ID(keyval), "keyval"); {
	case err != nil:
		return err
	case key.Kind != kind:
		return errs.Arg(std.ERR_KEYVAL, "keyval", "it is for a %s, not a %s", nouns[key.Kind], nouns[kind])
	}
	return errs.Arg(std.ERR_KEYVAL, "keyval", "a predefined attribute can only be read")
}

func (p *Process) freeKey(keyval int, kind uint8) error {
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

func (p *Process) setAttribute(list *attr.List, kind uint8, id handle.ID, keyval int, value attr.Value) error {
	if key := p.ownKey(keyval, kind); key != nil {
		return list.Set(id, key, value)
	}
	return p.badKey(keyval, kind)
}

// getAttribute gives any communicator the environment. The standard promises it on MPI_COMM_WORLD, and
// programs ask others.
func (p *Process) getAttribute(list *attr.List, kind uint8, keyval int) (*attr.Value, bool, error) {
	key := p.Keys.Get(handle.ID(keyval))
	switch {
	case key == nil:
		return nil, false, p.badKey(keyval, kind)
	case key.Kind != kind:
		return nil, false, p.letPass(check.OtherKindKey, nil, p.badKey(keyval, kind))
	case key.Predefined != nil:
		return key.Predefined, true, nil
	}
	value := list.Get(key)
	return value, value != nil, nil
}

func (p *Process) deleteAttribute(list *attr.List, kind uint8, id handle.ID, keyval int) error {
	if key := p.ownKey(keyval, kind); key != nil {
		return list.Delete(id, key)
	}
	return p.badKey(keyval, kind)
}

// CommCreateKeyval implements MPI_Comm_create_keyval.
func (p *Process) CommCreateKeyval(copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	return p.createKey(handle.Comm, copier, deleter, state)
}

// CommFreeKeyval implements MPI_Comm_free_keyval.
func (p *Process) CommFreeKeyval(keyval int) error { return p.freeKey(keyval, handle.Comm) }

// CommSetAttr implements MPI_Comm_set_attr.
func (p *Process) CommSetAttr(c *Comm, keyval int, value attr.Value) error {
	return p.setAttribute(&c.attributes, handle.Comm, c.id, keyval, value)
}

// CommGetAttr implements MPI_Comm_get_attr.
func (p *Process) CommGetAttr(c *Comm, keyval int) (*attr.Value, bool, error) {
	return p.getAttribute(&c.attributes, handle.Comm, keyval)
}

// CommDeleteAttr implements MPI_Comm_delete_attr.
func (p *Process) CommDeleteAttr(c *Comm, keyval int) error {
	return p.deleteAttribute(&c.attributes, handle.Comm, c.id, keyval)
}

// TypeCreateKeyval implements MPI_Type_create_keyval.
func (p *Process) TypeCreateKeyval(copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	return p.createKey(handle.Datatype, copier, deleter, state)
}

// TypeFreeKeyval implements MPI_Type_free_keyval.
func (p *Process) TypeFreeKeyval(keyval int) error { return p.freeKey(keyval, handle.Datatype) }

// TypeSetAttr implements MPI_Type_set_attr.
func (p *Process) TypeSetAttr(t *Datatype, keyval int, value attr.Value) error {
	t.reusable = false
	return p.setAttribute(&t.attributes, handle.Datatype, t.id, keyval, value)
}

// TypeGetAttr implements MPI_Type_get_attr.
func (p *Process) TypeGetAttr(t *Datatype, keyval int) (*attr.Value, bool, error) {
	return p.getAttribute(&t.attributes, handle.Datatype, keyval)
}

// TypeDeleteAttr implements MPI_Type_delete_attr.
func (p *Process) TypeDeleteAttr(t *Datatype, keyval int) error {
	return p.deleteAttribute(&t.attributes, handle.Datatype, t.id, keyval)
}

// WinCreateKeyval implements MPI_Win_create_keyval.
func (p *Process) WinCreateKeyval(copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	return p.createKey(handle.Win, copier, deleter, state)
}

// WinFreeKeyval implements MPI_Win_free_keyval.
func (p *Process) WinFreeKeyval(keyval int) error { return p.freeKey(keyval, handle.Win) }

// WinSetAttr implements MPI_Win_set_attr.
func (p *Process) WinSetAttr(w *Win, keyval int, value attr.Value) error {
	return p.setAttribute(&w.attributes, handle.Win, w.id, keyval, value)
}

// WinGetAttr implements MPI_Win_get_attr.
func (p *Process) WinGetAttr(w *Win, keyval int) (*attr.Value, bool, error) {
	if i := uint(keyval - std.WIN_BASE); i < uint(len(w.predefined)) {
		return &w.predefined[i], true, nil
	}
	return p.getAttribute(&w.attributes, handle.Win, keyval)
}

// WinDeleteAttr implements MPI_Win_delete_attr.
func (p *Process) WinDeleteAttr(w *Win, keyval int) error {
	return p.deleteAttribute(&w.attributes, handle.Win, w.id, keyval)
}
