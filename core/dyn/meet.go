package dyn

import (
	"slices"
	"unsafe"

	"dunlin/core/comm"
	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/std"
)

// An Exchange is how the roots of two groups give each other one message.
type Exchange func(ours []byte) (theirs []byte, err error)

// Meet makes an intercommunicator between c's group and the one whose root exchange leads to.
// It is collective. Only the root calls exchange, and every rank gets its error.
func (d *Directory) Meet(c *comm.Comm, root int, exchange Exchange) (*comm.Comm, error) {
	d.sweep()
	made, err := c.Blank()
	if err != nil {
		return nil, err
	}
	if err = d.introduce(c, made, root, exchange); err == nil {
		err = d.Settle(made)
	}
	if err != nil {
		made.Free()
		return nil, err
	}
	return made, nil
}

func (d *Directory) introduce(c, made *comm.Comm, root int, exchange Exchange) error {
	own := d.own
	own.context = made.ID
	ours, err := comm.Allgather(c, own)
	if err != nil {
		return err
	}
	var message []byte
	if int(c.Rank) == root {
		if message, err = exchange(comm.Bytes(ours)); err == nil && (len(message) == 0 || len(message)%int(unsafe.Sizeof(own)) != 0) {
			err = errs.New(std.ERR_OTHER, "the other side runs another release of Dunlin")
		}
	}
	if message, err = FromRoot(c, root, message, err); err != nil {
		return err
	}
	theirs := make([]contact, len(message)/int(unsafe.Sizeof(own)))
	copy(comm.Bytes(theirs), message)
	remote := make([]group.Process, len(theirs))
	for i := range theirs {
		if remote[i], err = d.admit(&theirs[i]); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(remote, c.Local.Group.Contains) {
		return comm.ErrOverlap()
	}
	made.Pair(c, contexts(ours), remote, contexts(theirs))
	return nil
}

func contexts(contacts []contact) []uint32 {
	ids := make([]uint32, len(contacts))
	for i := range contacts {
		ids[i] = contacts[i].context
	}
	return ids
}

// FromRoot gives every rank the root's values, or else its error.
func FromRoot[T any](c *comm.Comm, root int, values []T, failure error) ([]T, error) {
	var told []byte
	if failure != nil {
		told = append([]byte{byte(errs.Class(failure))}, failure.Error()...)
	}
	switch told, err := comm.Broadcast(c, root, told); {
	case failure != nil:
		return nil, failure
	case err != nil:
		return nil, err
	case len(told) > 0:
		return nil, errs.New(int(told[0]), "at the root, rank %d: %s", root, told[1:])
	}
	return comm.Broadcast(c, root, values)
}
