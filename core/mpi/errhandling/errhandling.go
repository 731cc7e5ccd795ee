// Package errhandling has the calls on error handlers, classes, codes and strings.
package errhandling

import (
	"dunlin/core/attr"
	"dunlin/core/lenience"
	"dunlin/core/object"
	"dunlin/core/std"
)

// A Part is one rank's share of this package.
type Part struct {
	objects  *object.Tables
	lenience *lenience.Policy

	codes errorCodes
}

// New returns a Part.
func New(objects *object.Tables, policy *lenience.Policy) Part {
	return Part{objects: objects, lenience: policy, codes: errorCodes{
		lastUsed: attr.Value{Form: attr.Code, Word: std.ERR_LASTCODE}, latest: map[int]string{},
	}}
}
