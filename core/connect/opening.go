package connect

import "dunlin/fabric/sys/dl"

// An opening is the part of Connect that takes every rank, when it goes on beside a program that has
// only opened a session. A nil opening does everything on the calling thread.
type opening struct {
	fail  func(error)
	done  chan struct{} // nil until it runs
	steps chan func()   // for a thread of the program's that waits
}

func newOpening(fail func(error)) *opening {
	return &opening{fail: fail, steps: make(chan func())}
}

// run starts the rest of Connect.
func (o *opening) run(rest func() error) error {
	if o == nil {
		return rest()
	}
	o.done = make(chan struct{})
	go func() {
		defer close(o.done)
		if err := rest(); err != nil {
			o.fail(err) // the other ranks are waiting for this one, which may never ask
		}
	}()
	return nil
}

// load runs a step that opens libraries. A library's constructor holds the dynamic loader's lock, so if
// one waits for the fabrics, only its own thread can take the step.
func (o *opening) load(step func() error) error {
	if o == nil {
		return step()
	}
	unlocked, result := make(chan struct{}), make(chan error)
	go func() {
		dl.AwaitLoader()
		close(unlocked)
	}()
	select {
	case o.steps <- func() { result <- step() }:
		return <-result
	case <-unlocked:
		return step()
	}
}

// await returns when the fabrics are open.
func (o *opening) await() {
	for o.done != nil {
		select {
		case step := <-o.steps:
			step()
		case <-o.done:
			return
		}
	}
}
