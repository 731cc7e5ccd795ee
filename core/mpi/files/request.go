package files

import (
	"dunlin/core/args"
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/mpiio"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/request"
	"dunlin/core/std"
)

// An access is the request.Operation of a read or write.
type access struct {
	request.Base
	part         *Part
	io           *mpiio.Access
	callbackType *object.Datatype // whose handle a conversion function of the program's gets
}

// fileAccess returns the request for a read or write.
func (p *Part) fileAccess(f *object.File, kind mpiio.Kind, offset int64, data *args.Data) (*request.Request, error) {
	b, err := p.args.Buffer(data)
	if kind&mpiio.All != 0 && p.splits[f] != nil {
		err = errs.New(std.ERR_OTHER, "a split collective access is under way on this file: call its _end first")
	}
	callsProgram := f.View().Rep.Read.Call != nil
	if data.Section != nil && callsProgram {
		err = errs.Arg(std.ERR_BUFFER, "buf", "a conversion function cannot be given an array section with gaps: pass a contiguous copy")
	}
	io, err := f.Prepare(mpiio.Spec{Kind: kind, Offset: offset, Data: b, Type: data.Type}, err)
	if err != nil {
		return nil, err
	}
	a := p.freeAccesses.Take()
	if a.IsNew() {
		a.part = p
		p.requests.Init(&a.Request, a, request.Traits{})
	}
	a.io, io.OnDone = io, &a.Request
	if t := p.objects.Datatypes.Get(data.Type); t != nil && callsProgram {
		a.callbackType = t.RetainForCallback()
	}
	return a.Open(f.Owner), nil
}

func (a *access) Start(check.Form) error {
	a.io.Start()
	return nil
}

func (a *access) Perform() (request.Status, error) {
	a.io.Perform()
	return a.End()
}

func (a *access) Done() bool { return a.io.Done() }

func (a *access) Needs(n *p2p.Needs) { a.io.Needs(n) }

func (a *access) Outcome() (status request.Status, err error) {
	status = request.NoStatus()
	status.Bytes, err = a.io.Outcome()
	return status, err
}

func (a *access) Free() error {
	a.io.Abandon()
	return a.Abandon()
}

func (a *access) Release() error {
	if a.callbackType != nil {
		a.part.objects.ReleaseType(a.callbackType)
	}
	a.io, a.callbackType = nil, nil
	a.part.freeAccesses.Put(a)
	return nil
}

func (p *Part) beginSplit(f *object.File, kind mpiio.Kind, offset int64, data *args.Data) error {
	r, err := p.fileAccess(f, kind, offset, data)
	if err != nil {
		return err
	}
	p.splits[f] = r.Operation().(*access)
	return r.Launch(check.Immediate)
}

func (p *Part) endSplit(f *object.File, kind mpiio.Kind) (request.Status, error) {
	a := p.splits[f]
	if a == nil || a.io.Kind != kind {
		return request.Status{}, errs.New(std.ERR_OTHER, "this call's _begin has not been made on this file")
	}
	delete(p.splits, f)
	_, status, err := p.requests.Wait(&a.Request)
	return status, err
}
