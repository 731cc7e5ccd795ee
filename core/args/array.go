package args

import (
	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// An Array is a program's array of integers whose length only the core knows.
type Array struct {
	Addr  uintptr
	Width uintptr // of an element; 0 if there is no such array
	// Translate, if set, gives an element's value in the core's numbering.
	Translate func(int64) int64
}

// At returns an element.
func (a *Array) At(i int) int64 {
	value := mem.Integer(a.Addr+uintptr(i)*a.Width, a.Width)
	if a.Translate != nil {
		return a.Translate(value)
	}
	return value
}

// Check refuses a null array that should have n elements.
func (a *Array) Check(n int, name string) error {
	if n > 0 && a.Addr < mem.FirstAddress {
		return errs.Arg(std.ERR_ARG, name, "it must be an array of %d elements", n)
	}
	return nil
}

// Ints checks and copies the first n elements.
func (a *Array) Ints(n int, name string) ([]int, error) {
	if err := errs.First(a.Check(n, name), CheckArray(a.Addr, a.Width, n, name)); err != nil {
		return nil, err
	}
	values := make([]int, n)
	for i := range values {
		values[i] = int(a.At(i))
	}
	return values, nil
}

// CheckLength refuses an absurd length for an array of the program's.
func CheckLength(addr, width uintptr, n int, name string) error {
	const long = 1 << 18
	if n >= long && !mem.Mapped(addr, int64(n)*int64(width)) {
		return errs.Arg(std.ERR_COUNT, name, "it should have %d elements, and the process's memory there ends before that", n)
	}
	return nil
}

// CheckArray is CheckLength before memory is taken for each element.
func CheckArray(addr, width uintptr, n int, name string) error {
	const bytesForEach = 64 // as a datatype's constructor takes
	if err := CheckLength(addr, width, n, name); err != nil {
		return err
	}
	return errs.OutOfMemory(mem.CheckAvailable(int64(n) * bytesForEach))
}
