package pt2pt

import "dunlin/core/object"

const MaxPieces = maxPieces

// PartitionedSize returns the bytes that a partitioned send would have, or 0 if it is refused.
func (p *Part) PartitionedSize(data Partitions, dest int, c *object.Comm) int64 {
	t, err := p.newPartitioned(data, address(c, dest, 0), c)
	if err != nil {
		return 0
	}
	return t.buffer.Size()
}
