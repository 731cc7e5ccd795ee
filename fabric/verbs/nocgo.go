//go:build !cgo

package verbs

import "dunlin/fabric"

// open is never called in a program that only probes.
var open func(fabric.Setup) (fabric.Network, error)
