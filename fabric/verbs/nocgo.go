//go:build !cgo

package verbs

import (
	"dunlin/fabric"
	"dunlin/fabric/driver"
)

// open is never called in a program that only probes.
var open func(driver.Setup) (fabric.Fabric, error)
