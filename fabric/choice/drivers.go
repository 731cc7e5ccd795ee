package choice

import "dunlin/fabric"

// drivers has the networks that need a device, best first. A new one needs only its line here.
var drivers = []fabric.Driver{}
