package connect

import (
	"dunlin/core/rma"
	"dunlin/fabric"
)

// RDMA returns the network by which windows reach memory on other hosts directly, if there is one.
// Only the best device counts: Omni-Path has verbs beside PSM2, and would pin every window for nothing.
func (c *Connection) RDMA() rma.Network {
	if c.devices == nil || len(c.devices.Open) == 0 {
		return rma.Network{}
	}
	best := c.devices.Open[0]
	return rma.Network{Remote: best.Capabilities().OneSided, Reaches: func(peer fabric.Peer) bool {
		via, _ := c.router.Via(peer) // a message to the peer reports the error
		return via == best
	}}
}
