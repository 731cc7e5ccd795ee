// Package args checks the arguments that describe a program's memory: buffers, counts, arrays and Fortran's
// array sections. It turns them into datatype.Buffers.
package args

import (
	"math"

	"dunlin/core/errs"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/core/std"
)

// A Checker checks one rank's arguments.
type Checker struct {
	inst    *instance.Instance
	objects *object.Tables
	copies  []*SectionCopy // that no call has finished checking
}

// New returns a Checker.
func New(inst *instance.Instance, objects *object.Tables) Checker {
	return Checker{inst: inst, objects: objects}
}

// An AtRoot reads an argument that matters only at the root, and may be garbage elsewhere.
type AtRoot[T any] func() (T, error)

// An ArrayAtRoot reads the first n elements of such an array.
type ArrayAtRoot[T any] func(n int) ([]T, error)

// Invalid stands for a value that is none of the constants that its parameter takes.
const Invalid = math.MinInt32 + 1

// Names are the names of the parameters in a Data or Blocks, in their order.
type Names [4]string

// CheckTag refuses a tag that no message can have.
func CheckTag(tag int, name string) error {
	if tag < 0 {
		return errs.Arg(std.ERR_TAG, name, "a tag cannot be negative")
	}
	return nil
}
