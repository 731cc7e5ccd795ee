package choice

import (
	"dunlin/fabric"
	"dunlin/fabric/psm2"
	"dunlin/fabric/verbs"
)

// drivers has the networks that need a device, best first. A new one needs only its line here.
var drivers = []fabric.Driver{
	psm2.Driver,
	verbs.Driver,
}
