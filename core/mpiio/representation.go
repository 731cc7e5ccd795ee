package mpiio

import (
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/handle"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A Converter is a program's function between its buffer and the file's form of count elements, from position on.
type Converter struct {
	// Call reports false for MPI_CONVERSION_FN_NULL.
	Call     func(buffer uintptr, t handle.ID, count int64, stored uintptr, position int64) (converted bool, err error)
	MaxCount int64
}

// A Representation is a way of storing values in a file.
type Representation struct {
	Name string
	// SizeOf gives a scalar's bytes in the file. It is nil if values are stored as they are in memory.
	SizeOf func(scalar *datatype.Type) (int64, error)
	// Read and Write are set if the representation is a program's.
	Read, Write Converter
}

var (
	native     = &Representation{Name: "native"}
	external32 = &Representation{Name: "external32", SizeOf: func(t *datatype.Type) (int64, error) { return t.ExternalSize(), nil }}
)

// Representations returns the standard's, by name.
func Representations() map[string]*Representation {
	return map[string]*Representation{native.Name: native, "internal": {Name: "internal"}, external32.Name: external32}
}

func (r *Representation) stored(t *datatype.Type) (*datatype.Type, error) {
	if r.SizeOf == nil {
		return t, nil
	}
	return t.Stored(r.SizeOf)
}

// A conversion holds all of an access's data in the file's form.
type conversion struct {
	rep    *Representation
	memory datatype.Buffer
	id     handle.ID      // of its type
	stored *datatype.Type // that type in the file
	bytes  []byte
}

// callsProgram reports whether the conversion must run on a thread of the program's, with the engine's lock.
func (c *conversion) callsProgram() bool { return c.rep != external32 }

func (c *conversion) encode() error {
	if !c.callsProgram() {
		_, err := datatype.PackExternal(c.bytes, c.memory)
		return err
	}
	return c.call(c.rep.Write, int64(len(c.bytes)), datatype.Bytes(c.bytes), c.memory)
}

// decode converts the elements that the first n bytes hold whole.
func (c *conversion) decode(n int64) error {
	if !c.callsProgram() {
		return datatype.UnpackExternalPrefix(c.memory, c.bytes[:n])
	}
	return c.call(c.rep.Read, n, c.memory, datatype.Bytes(c.bytes[:n]))
}

// call copies src to dst if the program has no function for it.
func (c *conversion) call(convert Converter, n int64, dst, src datatype.Buffer) error {
	for position, elements := int64(0), c.stored.WholeElements(n); position < elements; {
		count := min(elements-position, convert.MaxCount)
		offset, _ := c.stored.SizeOfElements(position) // it is less than n
		converted, err := convert.Call(c.memory.Addr, c.id, count, mem.Addr(c.bytes[offset:]), position)
		switch {
		case err != nil:
			return err
		case converted:
			position += count
		case c.stored.Size() != c.memory.Type.Size():
			return errs.New(std.ERR_CONVERSION, "the representation %q has no conversion function, yet its sizes are not those in memory", c.rep.Name)
		default:
			datatype.Copy(dst, src)
			return nil
		}
	}
	return nil
}

// inMemory returns the bytes that n of the file's take there.
func (c *conversion) inMemory(n int64) int64 {
	size, _ := c.memory.Type.SizeOfElements(c.stored.WholeElements(n)) // it is within the buffer
	return size
}
