//go:build !amd64

package mem

import "unsafe"

const hasVectorCopy = false

func vectorCopy(dst, src *byte, n int) { copy(unsafe.Slice(dst, n), unsafe.Slice(src, n)) }
