package object

import "dunlin/core/datatype"

// NextType returns the memory in which to describe a datatype for Derive.
func (p *Tables) NextType() *datatype.Type { return p.typePool.next() }

// Derive gives a handle to a type that has been described in NextType's memory. old may be nil.
func (p *Tables) Derive(old *Datatype, draft datatype.Draft) (*Datatype, error) {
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
	t.id, t.Committed, t.freed = p.Datatypes.Add(t), false, false
	if old != nil && old.reusable {
		t.addMember(old)
	}
	return t, nil
}

// DeriveStruct is Derive for a draft that is built on several types.
func (p *Tables) DeriveStruct(olds []*Datatype, draft datatype.Draft) (*Datatype, error) {
	members, derived := draft.Members()[:len(olds)], false
	for i, old := range olds {
		members[i], derived = old.Type, derived || old.reusable
	}
	t, err := p.Derive(nil, draft)
	if err == nil && derived {
		for _, old := range olds {
			t.addMember(old)
		}
	}
	return t, err
}
