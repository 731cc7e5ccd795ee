package choice

import (
	"dunlin/fabric/driver"

	"dunlin/fabric/psm2"
	"dunlin/fabric/verbs"
)

// drivers has the networks that need a device, best first. A new one needs only its line here.
var drivers = []driver.Driver{
	psm2.Driver,
	verbs.Driver,
}
