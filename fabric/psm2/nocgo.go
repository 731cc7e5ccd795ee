//go:build !cgo

package psm2

import (
	"dunlin/fabric"
	"dunlin/fabric/driver"
)

// A program without cgo only probes.
var open func(driver.Setup) (fabric.Fabric, error)
