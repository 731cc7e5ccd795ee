package object

import (
	"slices"

	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/info"
	"dunlin/core/std"
)

// An Info is an info object. nil is MPI_INFO_NULL.
type Info struct {
	id handle.ID
	*info.Info
	own info.Info // which Info may point to
}

// Handle returns the object's handle.
func (i *Info) Handle() handle.ID { return i.id }

// Contents returns the keys and values. i may be nil.
func (i *Info) Contents() *info.Info {
	if i == nil {
		return nil
	}
	return i.Info
}

// Hint returns a key's value. i may be nil.
func (i *Info) Hint(key string) (string, bool) {
	if i == nil {
		return "", false
	}
	return i.Get(key)
}

// CheckOwned refuses MPI_INFO_ENV.
func (i *Info) CheckOwned() error {
	if !i.id.Dynamic() {
		return errs.Arg(std.ERR_INFO, "info", "it cannot be changed or freed")
	}
	return nil
}

// NewInfo gives a handle to contents.
func (p *Tables) NewInfo(contents *info.Info) *Info {
	i := p.freeInfos.Take()
	i.Info, i.id = contents, p.Infos.Add(i)
	return i
}

// CopyInfo gives a handle to a copy of contents.
func (p *Tables) CopyInfo(contents *info.Info) *Info {
	i := p.NewInfo(nil)
	i.Info = &i.own
	i.Assign(contents)
	return i
}

// mostKeysKept bounds the memory of a freed object that waits to be used again.
const mostKeysKept = 16

// FreeInfo ends an info object's handle.
func (p *Tables) FreeInfo(i *Info) error {
	err := i.CheckOwned()
	if err == nil {
		p.Infos.Remove(i.id)
		if i.Len() <= mostKeysKept {
			recycle(p, &p.freeInfos, i)
		}
	}
	return err
}

// MemoryKinds are the kinds of memory that buffers may be in.
const MemoryKinds = "mpi,system"

// InfoOf returns a new info object with the library's own keys and values, in turn.
func (p *Tables) InfoOf(pairs ...string) *Info {
	contents := info.New()
	for pair := range slices.Chunk(pairs, 2) {
		_ = contents.Set(pair[0], pair[1]) // they are within the limits
	}
	return p.NewInfo(contents)
}

// FindHints is for an info argument that matters only at the root.
func (p *Tables) FindHints(id handle.ID) (*Info, error) {
	if id == std.INFO_NULL {
		return nil, nil
	}
	return p.Infos.Find(id, "info")
}
