package bind

import (
	"errors"

	"dunlin/core/object"
	"dunlin/core/std"
)

// errRefused is what generated code returns for any bad argument. This file finds out which it was.
var errRefused = errors.New("an argument is not valid")

// A check says what generated code has checked of an argument, apart from a null pointer.
type check uint8

const (
	unchecked check = iota
	isLength
	isObject
	isStatus
)

// cause returns the error to raise, given what the generated code returned.
func (c *call) cause(err error) error {
	if errors.Is(err, errRefused) {
		c.checkArguments()
	} else if err != nil {
		return err
	}
	if c.err == nil { // another thread has changed a variable meanwhile
		return err
	}
	return c.err
}

// checkArguments repeats the generated checks in their order, to leave the first failure in c.err.
func (c *call) checkArguments() {
	for i, p := range c.params {
		if c.frame.Args[i] == 0 && p.shape == reference && c.width(i) != absent && !c.optional {
			c.fail(i, std.ERR_ARG, "it must point to a variable")
		}
	}
	for i, p := range c.params {
		if p.check == isLength {
			c.inLength(i)
		}
	}
	for i, p := range c.params {
		switch {
		case p.check == isObject:
			c.checkObject(i)
		case p.check == isStatus && c.address(i) == 0:
			c.fail(i, std.ERR_ARG, "this call needs a real status, not MPI_STATUS_IGNORE or a null pointer")
		}
	}
}

func (c *call) checkObject(i int) {
	switch p, id := c.process, c.inID(i); c.params[i].set {
	case setComm:
		if comm := find(c, i, id, &p.Objects.Comms); comm != nil && !c.local {
			c.failWith(comm.CheckUsable(c.params[i].name))
		}
	case setGroup:
		find(c, i, id, &p.Objects.Groups)
	case setDatatype:
		find(c, i, id, &p.Objects.Datatypes)
	case setOp:
		find(c, i, id, &p.Objects.Ops)
	case setRequest:
		c.request(i, id)
	case setMessage:
		find(c, i, id, &p.Objects.Messages)
	case setInfo:
		find(c, i, id, &p.Objects.Infos)
	case setErrhandler:
		find(c, i, id, &p.Objects.Errhandlers)
	case setWin:
		find(c, i, id, &p.Objects.Wins)
	case setFile:
		c.inFile(i)
	case setSession:
		find(c, i, id, &p.Objects.Sessions)
	}
}

// owners returns the call's first communicator and its window, whose handler gets its error.
func (c *call) owners() (*object.Comm, *object.Win) {
	comm, win := c.comm, c.win
	if c.files {
		comm = c.process.Objects.FileOrNull(nil).Owner
	}
	for i, p := range c.params {
		switch {
		case p.check != isObject, p.shape == reference && c.address(i) == 0:
		case p.set == setComm && comm == nil:
			comm = c.process.Objects.Comms.Get(c.inID(i))
		case p.set == setWin && win == nil:
			win = c.process.Objects.Wins.Get(c.inID(i))
		}
	}
	return comm, win
}

// raiseOnComm is for a call that frees the communicator.
func (c *call) raiseOnComm(comm *object.Comm) { c.comm, c.irregular = comm, true }

// raiseOnWin is for a call that frees the window.
func (c *call) raiseOnWin(win *object.Win) { c.win, c.irregular = win, true }
