package errs

import "dunlin/core/std"

// First returns the first of the errors that is not nil.
func First(errors ...error) error {
	for _, err := range errors {
		if err != nil {
			return err
		}
	}
	return nil
}

// OutOfMemory gives mem.Exhausted its error class. It returns nil for nil.
func OutOfMemory(err error) error {
	if err == nil {
		return nil
	}
	return New(std.ERR_NO_MEM, "%v", err)
}
