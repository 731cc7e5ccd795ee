package core

import (
	"dunlin/core/attr"
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/std"
)

func (p *Process) createKey(noun string, copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	key := &attr.Key{Noun: noun, Copy: copier, Delete: deleter, State: state, Users: 1}
	key.ID = p.Keys.Add(key)
	key.Dispose = func() { p.Keys.Remove(key.ID) }
	return int(key.ID), nil
}

// key finds a keyval for objects of one kind. Only reading is allowed with a predefined one.
func (p *Process) key(keyval int, noun string, reading bool) (*attr.Key, error) {
	key, err := p.Keys.Find(handle.ID(keyval), "keyval")
	switch {
	case err != nil:
		return nil, err
	case key.Noun != noun:
		return nil, errs.Arg(std.ERR_KEYVAL, "keyval", "it is for a %s, not a %s", key.Noun, noun)
	case !reading && !key.ID.Dynamic():
		return nil, errs.Arg(std.ERR_KEYVAL, "keyval", "a predefined attribute can only be read")
	}
	return key, nil
}

func (p *Process) freeKey(keyval int, noun string) error {
	key, err := p.key(keyval, noun, false)
	// While attributes still use the key, other MPIs let a program free it twice.
	if err == nil && !key.Freed {
		key.Freed = true
		key.Release()
	}
	return err
}

// A holder is an object that has attributes.
type holder struct {
	id         handle.ID
	noun       string
	list       *attr.List
	predefined map[handle.ID]*attr.Value
}

// The standard promises the environment on MPI_COMM_WORLD, and programs ask any communicator.
func (p *Process) ofComm(c *Comm) holder {
	return holder{c.id, p.Comms.Noun, &c.attributes, p.environment}
}

func (p *Process) ofWin(w *Win) holder { return holder{w.id, p.Wins.Noun, &w.attributes, w.predefined} }

func (p *Process) ofType(t *Datatype) holder {
	return holder{t.id, p.Datatypes.Noun, &t.attributes, nil}
}

func (p *Process) setAttribute(h holder, keyval int, value *attr.Value) error {
	key, err := p.key(keyval, h.noun, false)
	if err != nil {
		return err
	}
	return h.list.Set(h.id, key, value)
}

func (p *Process) getAttribute(h holder, keyval int) (*attr.Value, bool, error) {
	key, err := p.key(keyval, h.noun, true)
	if err != nil {
		if p.Keys.Get(handle.ID(keyval)) != nil {
			err = p.letPass(check.OtherKindKey, nil, err)
		}
		return nil, false, err
	}
	value, predefined := h.predefined[key.ID]
	if !predefined {
		value = h.list.Get(key)
	}
	return value, value != nil, nil
}

func (p *Process) deleteAttribute(h holder, keyval int) error {
	key, err := p.key(keyval, h.noun, false)
	if err != nil {
		return err
	}
	return h.list.Delete(h.id, key)
}

// CommCreateKeyval implements MPI_Comm_create_keyval.
func (p *Process) CommCreateKeyval(copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	return p.createKey(p.Comms.Noun, copier, deleter, state)
}

// CommFreeKeyval implements MPI_Comm_free_keyval.
func (p *Process) CommFreeKeyval(keyval int) error { return p.freeKey(keyval, p.Comms.Noun) }

// CommSetAttr implements MPI_Comm_set_attr.
func (p *Process) CommSetAttr(c *Comm, keyval int, value *attr.Value) error {
	return p.setAttribute(p.ofComm(c), keyval, value)
}

// CommGetAttr implements MPI_Comm_get_attr.
func (p *Process) CommGetAttr(c *Comm, keyval int) (*attr.Value, bool, error) {
	return p.getAttribute(p.ofComm(c), keyval)
}

// CommDeleteAttr implements MPI_Comm_delete_attr.
func (p *Process) CommDeleteAttr(c *Comm, keyval int) error {
	return p.deleteAttribute(p.ofComm(c), keyval)
}

// TypeCreateKeyval implements MPI_Type_create_keyval.
func (p *Process) TypeCreateKeyval(copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	return p.createKey(p.Datatypes.Noun, copier, deleter, state)
}

// TypeFreeKeyval implements MPI_Type_free_keyval.
func (p *Process) TypeFreeKeyval(keyval int) error { return p.freeKey(keyval, p.Datatypes.Noun) }

// TypeSetAttr implements MPI_Type_set_attr.
func (p *Process) TypeSetAttr(t *Datatype, keyval int, value *attr.Value) error {
	t.reusable = false
	return p.setAttribute(p.ofType(t), keyval, value)
}

// TypeGetAttr implements MPI_Type_get_attr.
func (p *Process) TypeGetAttr(t *Datatype, keyval int) (*attr.Value, bool, error) {
	return p.getAttribute(p.ofType(t), keyval)
}

// TypeDeleteAttr implements MPI_Type_delete_attr.
func (p *Process) TypeDeleteAttr(t *Datatype, keyval int) error {
	return p.deleteAttribute(p.ofType(t), keyval)
}

// WinCreateKeyval implements MPI_Win_create_keyval.
func (p *Process) WinCreateKeyval(copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) (int, error) {
	return p.createKey(p.Wins.Noun, copier, deleter, state)
}

// WinFreeKeyval implements MPI_Win_free_keyval.
func (p *Process) WinFreeKeyval(keyval int) error { return p.freeKey(keyval, p.Wins.Noun) }

// WinSetAttr implements MPI_Win_set_attr.
func (p *Process) WinSetAttr(w *Win, keyval int, value *attr.Value) error {
	return p.setAttribute(p.ofWin(w), keyval, value)
}

// WinGetAttr implements MPI_Win_get_attr.
func (p *Process) WinGetAttr(w *Win, keyval int) (*attr.Value, bool, error) {
	return p.getAttribute(p.ofWin(w), keyval)
}

// WinDeleteAttr implements MPI_Win_delete_attr.
func (p *Process) WinDeleteAttr(w *Win, keyval int) error {
	return p.deleteAttribute(p.ofWin(w), keyval)
}
