package pt2pt

import (
	"dunlin/core/args"
	"dunlin/core/object"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// hasPeer reports whether a send or receive can name a rank.
func hasPeer(c *object.Comm, rank int) bool { return uint(rank) < uint(c.Peers()) }

// accepts reports whether a receive has a valid tag and can get a message.
func accepts(c *object.Comm, source, tag int) bool {
	return (hasPeer(c, source) || source == std.ANY_SOURCE) && (tag >= 0 || tag == std.ANY_TAG)
}

func address(c *object.Comm, rank, tag int) p2p.Address {
	return p2p.Address{Context: c.Context, Rank: int32(rank), Tag: int32(tag)}
}

// destination checks where a send goes.
func destination(c *object.Comm, dest, tag int, tagName string) (p2p.Address, error) {
	a := address(c, dest, tag)
	if !hasPeer(c, dest) && dest != std.PROC_NULL {
		return a, c.NoSuchRank(std.ERR_RANK, "dest")
	}
	return a, args.CheckTag(tag, tagName)
}

// origin checks what a receive accepts.
func origin(c *object.Comm, source, tag int, tagName string) (p2p.Address, error) {
	a := address(c, source, tag)
	if !hasPeer(c, source) && source != std.PROC_NULL && source != std.ANY_SOURCE {
		return a, c.NoSuchRank(std.ERR_RANK, "source")
	}
	if tag == std.ANY_TAG {
		return a, nil
	}
	return a, args.CheckTag(tag, tagName)
}
