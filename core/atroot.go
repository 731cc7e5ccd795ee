package core

// An AtRoot reads an argument that matters only at the root, and may be garbage elsewhere.
type AtRoot[T any] func() (T, error)

// An ArrayAtRoot reads the first n elements of such an array.
type ArrayAtRoot[T any] func(n int) ([]T, error)
