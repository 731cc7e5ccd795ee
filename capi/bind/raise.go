package bind

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"dunlin/capi/frame"
	"dunlin/core/args"
	"dunlin/core/errs"
	"dunlin/core/mpi/errhandling"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// raise gives a failed call to its error handler.
func (c *call) raise(err error) {
	e := errs.From(err)
	if c.tool {
		c.failInTool(e.Class)
		return
	}
	message := c.describe(e)
	comm, win := c.owners()
	handler, owner := c.process.Objects.Handler(err, comm, win)
	objectSet := setComm // a handle that was made at run time needs no translation
	if h, session := c.sessionHandler(); h != nil {
		if handler, owner = h, session; session == std.SESSION_NULL {
			objectSet = setSession
		}
	}
	if owner == std.FILE_NULL {
		objectSet = setFile
	}
	if handler.Fatal() {
		if name := std.ErrorName(e.Class); name != "" {
			message += " (" + name + ")"
		}
		c.invoke(c.link.Inspect, [7]uintptr{}) // a library that came later may have another ABI's handles
		c.process.Die(message)
	}
	for i, p := range c.params {
		if p.fresh && c.address(i) != 0 {
			c.outNull(i)
		}
	}
	c.frame.Code = int32(c.fromCore(setError, int64(e.Class)))
	language := c.dialects[frame.C]
	if handler.Function.Fortran {
		language = c.dialects[frame.Fortran]
	}
	c.frame.Handler, c.frame.Object = handler.Function.Address, language.fromCore(objectSet, int64(owner))
	if _, requested := errors.AsType[errhandling.Raised](err); !requested {
		c.frame.Result = c.frame.Code
		c.process.Errors.Remember(e.Class, message)
	} else if e.Class == args.Invalid { // a code of the program's own
		c.frame.Code = int32(c.raw(c.blamed(e)))
	}
}

// describe returns one line with the call, the argument at fault and its value, and the cause.
func (c *call) describe(e *errs.Error) string {
	name := c.Name()
	if i := c.blamed(e); i >= 0 {
		return fmt.Sprintf("%s: %s%s: %s", name, c.params[i].name, c.show(i), e.Cause)
	}
	return name + ": " + e.Error()
}

// blamed finds the parameter that an error names, or -1. The core has one name for parameters that
// the standard calls, say, count in one function and recvcount in another.
func (c *call) blamed(e *errs.Error) int {
	if i := slices.IndexFunc(c.params, func(p param) bool { return p.name == e.Arg }); i >= 0 || e.Arg == "" {
		return i
	}
	return slices.IndexFunc(c.params, func(p param) bool { return strings.Contains(p.name, e.Arg) })
}

// show returns "=" and a parameter's value, or "" if it has no single one.
func (c *call) show(i int) string {
	p, value := &c.params[i], c.frame.Args[i]
	switch {
	case c.width(i) == absent, p.shape == address && c.isSection(i):
		return ""
	case value == 0 && p.shape != immediate:
		return "=NULL"
	case p.shape == array, p.several:
		return ""
	case p.shape == text:
		return fmt.Sprintf("=%.40q", c.inString(i))
	case p.shape == address:
		return fmt.Sprintf("=%#x", uint64(value))
	case p.set.holdsHandles():
		return "=" + showHandle(p.set, c.passedHandle(i), c.get(i))
	}
	return "=" + strconv.FormatInt(c.raw(i), 10)
}

func showHandle(s set, value, id int64) string {
	if name := std.HandleName(int(id)); name != "" && s != setKeyval {
		return name
	}
	if value == int64(int32(value)) {
		return fmt.Sprintf("%#x", uint32(value))
	}
	return fmt.Sprintf("%#x", uint64(value))
}

// blameElement makes the call's error name one handle of an array.
func (c *call) blameElement(i, element int) {
	if e := errs.From(c.err); e.Arg == c.params[i].name {
		value := mem.Integer(c.address(i)+uintptr(element)*c.width(i), c.width(i))
		shown := showHandle(c.params[i].set, value, c.getAt(i, element))
		e.Arg = fmt.Sprintf("%s[%d]=%s", e.Arg, c.index(element), shown)
	}
}

// panicSite returns the place in Dunlin that is panicking.
func panicSite() string {
	const skip = 3 // Callers, this function, and the deferred one
	counters := make([]uintptr, 16)
	frames := runtime.CallersFrames(counters[:runtime.Callers(skip, counters)])
	for {
		if f, more := frames.Next(); !more || !strings.HasPrefix(f.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
		}
	}
}
