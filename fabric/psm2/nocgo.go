//go:build !cgo

package psm2

import "dunlin/fabric"

// A program without cgo only probes.
var open func(fabric.Setup) (fabric.Network, error)
