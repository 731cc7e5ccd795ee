package object

import (
	"dunlin/core/attr"
	"dunlin/core/handle"
)

// NewKey makes a keyval for the objects of one kind.
func (p *Tables) NewKey(kind uint8, copier attr.CopyFunction, deleter attr.DeleteFunction, state int64) handle.ID {
	key := p.freeKeys.Take()
	key.Kind, key.Copy, key.Delete, key.State = kind, copier, deleter, state
	key.Users, key.Freed, key.Owner, key.ID = 1, false, p, p.Keys.Add(key)
	return key.ID
}

// DisposeOfKey implements attr.Keys.
func (p *Tables) DisposeOfKey(key *attr.Key) {
	p.Keys.Remove(key.ID)
	recycle(p, &p.freeKeys, key)
}
