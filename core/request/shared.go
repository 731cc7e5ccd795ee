package request

import (
	"dunlin/core/check"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// A nonblocking call that ends at once needs no request of its own. All such calls return the same one.

// Sent returns the finished request that stands for every send that has left at once.
func (p *Pool) Sent() *Request {
	if p.sent == nil {
		p.sent = p.newShared(std.ANY_SOURCE)
	}
	return p.sent
}

// Empty is the same for every receive from MPI_PROC_NULL.
func (p *Pool) Empty() *Request {
	if p.empty == nil {
		p.empty = p.newShared(std.PROC_NULL)
	}
	return p.empty
}

// Outstanding returns the number of handles that the program has yet to free.
func (p *Pool) Outstanding() int { return p.Len() - p.sharedCount }

type finished struct {
	Base
	idle p2p.Request // never started; it holds the source
}

func (p *Pool) newShared(source int32) *Request {
	p.inst.StartProgressThread()
	f := &finished{idle: p2p.Request{Status: p2p.Status{Source: source}}}
	f.shared = true
	p.sharedCount++
	return p.Begun(p.Init(&f.Request, f, Traits{Transfer: &f.idle}).Open(p.objects.Self))
}

func (r *Request) sharedStatus() Status {
	return Status{Source: r.transfer.Status.Source, Tag: std.ANY_TAG}
}

func (f *finished) Start(check.Form) error   { return nil }
func (f *finished) Done() bool               { return true }
func (f *finished) Needs(*p2p.Needs)         {}
func (f *finished) Outcome() (Status, error) { return f.sharedStatus(), nil }
func (f *finished) Release() error           { return nil }
func (f *finished) Free() error              { return nil }
