package core

import (
	"dunlin/core/rma"
	"dunlin/fabric"
)

// rdma returns the network by which windows reach memory on other hosts directly, if there is one.
func (c *Connection) rdma() rma.Network {
	for _, carrier := range c.Carriers {
		if remote, ok := carrier.(fabric.Remote); ok {
			return rma.Network{Remote: remote, Reaches: func(peer fabric.Peer) bool {
				via, _ := c.Router.Via(peer) // a message to the peer reports the error
				return any(via) == any(remote)
			}}
		}
	}
	return rma.Network{}
}
