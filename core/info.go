package core

import (
	"cmp"

	"dunlin/core/check"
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

func (i *Info) get(key string) (string, bool) {
	if i == nil {
		return "", false
	}
	return i.Get(key)
}

func (i *Info) checkOwned() error {
	if !i.id.Dynamic() {
		return errs.Arg(std.ERR_INFO, "info", "it cannot be changed or freed")
	}
	return nil
}

func (p *Process) newInfo(contents *info.Info) *Info {
	i := p.spareInfos.Take()
	i.Info, i.id = contents, p.Infos.Add(i)
	return i
}

// copyInfo gives a handle to a copy of contents.
func (p *Process) copyInfo(contents *info.Info) *Info {
	i := p.newInfo(nil)
	i.Info = &i.own
	i.Assign(contents)
	return i
}

// InfoCreate implements MPI_Info_create.
func (p *Process) InfoCreate() (*Info, error) { return p.copyInfo(nil), nil }

// InfoCreateEnv implements MPI_Info_create_env.
func (p *Process) InfoCreateEnv() (*Info, error) { return p.newInfo(p.describeEnvironment(false)), nil }

// InfoDup implements MPI_Info_dup.
func (p *Process) InfoDup(i *Info) (*Info, error) { return p.copyInfo(i.Info), nil }

// mostKeysKept bounds the memory of a freed object that waits to be used again.
const mostKeysKept = 16

// InfoFree implements MPI_Info_free.
func (p *Process) InfoFree(i *Info) error {
	err := i.checkOwned()
	if err == nil {
		p.Infos.Remove(i.id)
		if i.Len() <= mostKeysKept {
			p.spareInfos.keep(p, i)
		}
	}
	return err
}

// InfoSet implements MPI_Info_set.
func (p *Process) InfoSet(i *Info, key, value string) error {
	if err := i.checkOwned(); err != nil {
		if err := p.letPass(check.ChangedInfoEnv, nil, err); err != nil {
			return err
		}
		i.Info = cmp.Or(i.Info, info.New()) // it has none before MPI_Init
	}
	return i.Set(key, value)
}

// InfoDelete implements MPI_Info_delete.
func (p *Process) InfoDelete(i *Info, key string) error {
	if err := i.checkOwned(); err != nil {
		return err
	}
	return i.Delete(key)
}

// InfoGet implements MPI_Info_get.
func (p *Process) InfoGet(i *Info, key string, room int) (string, bool, error) {
	if room < 0 {
		return "", false, errs.Arg(std.ERR_ARG, "valuelen", "it is negative")
	}
	value, found := i.Get(key)
	return value, found, info.CheckKey(key)
}

// InfoGetString implements MPI_Info_get_string.
func (p *Process) InfoGetString(i *Info, key string, _ int) (int, string, bool, error) {
	value, found := i.Get(key)
	return len(value), value, found, info.CheckKey(key)
}

// InfoGetValuelen implements MPI_Info_get_valuelen.
func (p *Process) InfoGetValuelen(i *Info, key string) (int, bool, error) {
	value, found := i.Get(key)
	return len(value), found, info.CheckKey(key)
}

// InfoGetNkeys implements MPI_Info_get_nkeys.
func (p *Process) InfoGetNkeys(i *Info) (int, error) { return i.Len(), nil }

// InfoGetNthkey implements MPI_Info_get_nthkey.
func (p *Process) InfoGetNthkey(i *Info, n int) (string, error) { return i.Key(n) }
