// Package infos has the calls on info objects.
package infos

import (
	"cmp"

	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/info"
	"dunlin/core/lenience"
	"dunlin/core/object"
	"dunlin/core/std"
)

// A Part is one rank's share of this package.
type Part struct {
	objects  *object.Tables
	lenience *lenience.Policy
}

// New returns a Part.
func New(objects *object.Tables, policy *lenience.Policy) Part {
	return Part{objects: objects, lenience: policy}
}

// InfoCreate implements MPI_Info_create.
func (p *Part) InfoCreate() (*object.Info, error) { return p.objects.CopyInfo(nil), nil }

// InfoDup implements MPI_Info_dup.
func (p *Part) InfoDup(i *object.Info) (*object.Info, error) { return p.objects.CopyInfo(i.Info), nil }

// InfoSet implements MPI_Info_set.
func (p *Part) InfoSet(i *object.Info, key, value string) error {
	if err := i.CheckOwned(); err != nil {
		if err := p.lenience.Tolerate(check.ChangedInfoEnv, nil, err); err != nil {
			return err
		}
		i.Info = cmp.Or(i.Info, info.New()) // it has none before MPI_Init
	}
	return i.Set(key, value)
}

// InfoDelete implements MPI_Info_delete.
func (p *Part) InfoDelete(i *object.Info, key string) error {
	if err := i.CheckOwned(); err != nil {
		return err
	}
	return i.Delete(key)
}

// InfoGet implements MPI_Info_get.
func (p *Part) InfoGet(i *object.Info, key string, room int) (string, bool, error) {
	if room < 0 {
		return "", false, errs.Arg(std.ERR_ARG, "valuelen", "it is negative")
	}
	value, found := i.Get(key)
	return value, found, info.CheckKey(key)
}

// InfoGetString implements MPI_Info_get_string.
func (p *Part) InfoGetString(i *object.Info, key string, _ int) (int, string, bool, error) {
	value, found := i.Get(key)
	return len(value), value, found, info.CheckKey(key)
}

// InfoGetValuelen implements MPI_Info_get_valuelen.
func (p *Part) InfoGetValuelen(i *object.Info, key string) (int, bool, error) {
	value, found := i.Get(key)
	return len(value), found, info.CheckKey(key)
}

// InfoGetNkeys implements MPI_Info_get_nkeys.
func (p *Part) InfoGetNkeys(i *object.Info) (int, error) { return i.Len(), nil }

// InfoGetNthkey implements MPI_Info_get_nthkey.
func (p *Part) InfoGetNthkey(i *object.Info, n int) (string, error) { return i.Key(n) }

// InfoFree implements MPI_Info_free.
func (p *Part) InfoFree(i *object.Info) error { return p.objects.FreeInfo(i) }
