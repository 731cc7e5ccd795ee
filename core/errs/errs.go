// Package errs defines the errors that MPI calls return: a class for programs and a cause for people.
package errs

import (
	"errors"
	"fmt"

	"dunlin/core/std"
	"dunlin/fabric/sys/limit"
)

// An Error is a failed MPI call.
type Error struct {
	Class int    // one of std.ERR_*
	Arg   string // the parameter at fault, as the standard names it, or ""
	Cause string
}

func (e *Error) Error() string {
	if e.Arg == "" {
		return e.Cause
	}
	return e.Arg + ": " + e.Cause
}

// New returns an error of the given class.
func New(class int, format string, args ...any) error {
	return Arg(class, "", format, args...)
}

// Arg returns an error that blames one parameter. The message that the user sees shows the
// parameter's name and value before the cause, so the cause need not repeat them:
//
//	MPI_Send: dest=7: the communicator has ranks 0 to 3
//
// For an array, the cause should give the index and value of the element at fault.
func Arg(class int, name, format string, args ...any) error {
	return &Error{Class: class, Arg: name, Cause: limit.Explain(fmt.Sprintf(format, args...))}
}

// From returns err as an *Error. Anything else becomes MPI_ERR_OTHER.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Class: std.ERR_OTHER, Cause: limit.Explain(err.Error())}
}

// Class returns the error class of err, which is MPI_SUCCESS for nil.
func Class(err error) int {
	if err == nil {
		return std.SUCCESS
	}
	return From(err).Class
}
