package coll

import (
	"dunlin/core/op"
	"dunlin/core/sched"
)

// Each function here is the model of a collective, and takes the implementation to hold to it.

func bcasting(bcast func(t sched.Team, b buffer, root int)) scenario {
	return func(c *trial) {
		if c.Rank == c.root {
			bcast(c.Team, c.input(c.words, c.from(c.root)), c.root)
		} else {
			bcast(c.Team, c.output(c.words, c.from(c.root)), c.root)
		}
	}
}

// gathered returns the buffers of a rank that receives everyone's block.
func (c *trial) gathered() (send, recvBlock buffer) {
	all := c.joined(c.from)
	if !c.inPlace {
		return c.input(c.words, c.from(c.Rank)), firstBlock(c.output(c.Size*c.words, all), c.Size)
	}
	onlyOwn := func(i int) uint64 {
		if i/c.words != c.Rank {
			return junk
		}
		return all(i)
	}
	recvBlock = firstBlock(c.array(c.Size*c.words, onlyOwn, all), c.Size)
	return run(recvBlock, c.Rank, 1), recvBlock
}

func (c *trial) gatheredUnevenly() (send buffer, recvs []buffer) {
	send = c.input(c.uneven(c.Rank, 0), c.from(c.Rank))
	for rank := range c.Size {
		if rank == c.Rank && c.inPlace {
			recvs = append(recvs, send)
		} else {
			recvs = append(recvs, c.output(c.uneven(rank, 0), c.from(rank)))
		}
	}
	return send, recvs
}

func gathering(gather func(t sched.Team, send, recvBlock buffer, root int)) scenario {
	return func(c *trial) {
		if c.Rank == c.root {
			send, recvBlock := c.gathered()
			gather(c.Team, send, recvBlock, c.root)
		} else {
			gather(c.Team, c.input(c.words, c.from(c.Rank)), buffer{}, c.root)
		}
	}
}

func gatheringUnevenly(c *trial) {
	if c.Rank == c.root {
		send, recvs := c.gatheredUnevenly()
		Gatherv(c.Team, send, recvs, c.root)
	} else {
		Gatherv(c.Team, c.input(c.uneven(c.Rank, 0), c.from(c.Rank)), nil, c.root)
	}
}

func scattering(scatter func(t sched.Team, sendBlock, recv buffer, root int)) scenario {
	return func(c *trial) {
		var sendBlock buffer
		if c.Rank == c.root {
			sendBlock = firstBlock(c.input(c.Size*c.words, c.joined(c.from)), c.Size)
		}
		if c.Rank == c.root && c.inPlace {
			scatter(c.Team, sendBlock, run(sendBlock, c.root, 1), c.root)
		} else {
			scatter(c.Team, sendBlock, c.output(c.words, c.from(c.Rank)), c.root)
		}
	}
}

func scatteringUnevenly(c *trial) {
	var sends []buffer
	for rank := 0; c.Rank == c.root && rank < c.Size; rank++ {
		sends = append(sends, c.input(c.uneven(rank, 0), c.from(rank)))
	}
	if c.Rank == c.root && c.inPlace {
		Scatterv(c.Team, sends, sends[c.root], c.root)
	} else {
		Scatterv(c.Team, sends, c.output(c.uneven(c.Rank, 0), c.from(c.Rank)), c.root)
	}
}

func allgathering(allgather func(t sched.Team, send, recvBlock buffer)) scenario {
	return func(c *trial) {
		send, recvBlock := c.gathered()
		allgather(c.Team, send, recvBlock)
	}
}

func allgatheringUnevenly(allgatherv func(t sched.Team, send buffer, recvs []buffer)) scenario {
	return func(c *trial) {
		send, recvs := c.gatheredUnevenly()
		allgatherv(c.Team, send, recvs)
	}
}

func transposing(alltoall func(t sched.Team, sendBlock, recvBlock buffer)) scenario {
	return func(c *trial) {
		words := c.Size * c.words
		column := c.joined(func(rank int) content { return c.from(rank).skip(c.Rank * c.words) })
		if c.inPlace {
			block := firstBlock(c.array(words, c.from(c.Rank), column), c.Size)
			alltoall(c.Team, block, block)
		} else {
			alltoall(c.Team, firstBlock(c.input(words, c.from(c.Rank)), c.Size), firstBlock(c.output(words, column), c.Size))
		}
	}
}

func transposingUnevenly(c *trial) {
	sends, recvs := make([]buffer, c.Size), make([]buffer, c.Size)
	for peer := range c.Size {
		out, in := c.from(c.Rank).skip(peer), c.from(peer).skip(c.Rank)
		if c.inPlace {
			sends[peer] = c.array(c.uneven(min(c.Rank, peer), max(c.Rank, peer)), out, in)
			recvs[peer] = sends[peer]
		} else {
			sends[peer], recvs[peer] = c.input(c.uneven(c.Rank, peer), out), c.output(c.uneven(peer, c.Rank), in)
		}
	}
	Alltoallv(c.Team, sends, recvs)
}

func (c *trial) operand(words int) buffer {
	return c.arrayIn(c.shared, words, c.from(c.Rank), c.from(c.Rank))
}

// operandAndResult returns the buffers of a rank that gets the reduction over the first ranks.
func (c *trial) operandAndResult(ranks int) (send, recv buffer) {
	if c.inPlace {
		recv = c.arrayIn(c.shared, c.words, c.from(c.Rank), c.reduced(c.group, ranks))
		return recv, recv
	}
	return c.operand(c.words), c.arrayIn(c.shared, c.words, nil, c.reduced(c.group, ranks))
}

func reducing(reduce func(t sched.Team, send, recv buffer, o *op.Op, root int)) scenario {
	return func(c *trial) {
		if c.Rank == c.root {
			send, recv := c.operandAndResult(c.Size)
			reduce(c.Team, send, recv, c.op.Op, c.root)
		} else {
			reduce(c.Team, c.operand(c.words), buffer{}, c.op.Op, c.root)
		}
	}
}

type reducer func(t sched.Team, send, recv buffer, o *op.Op)

func allreducing(allreduce reducer) scenario {
	return func(c *trial) {
		send, recv := c.operandAndResult(c.Size)
		allreduce(c.Team, send, recv, c.op.Op)
	}
}

func scanning(scan reducer) scenario {
	return func(c *trial) {
		send, recv := c.operandAndResult(c.Rank + 1)
		scan(c.Team, send, recv, c.op.Op)
	}
}

func exscanning(c *trial) {
	var send, recv buffer
	if c.Rank > 0 {
		send, recv = c.operandAndResult(c.Rank)
	} else if send = c.operand(c.words); c.inPlace {
		recv = send
	}
	Exscan(c.Team, send, recv, c.op.Op)
}

// shares returns the ranks' counts, and in words this rank's place among them.
func (c *trial) shares(words func(rank int) int) (counts []int64, first, total int) {
	for rank := range c.Size {
		if rank == c.Rank {
			first = total
		}
		counts = append(counts, int64(words(rank)/c.shared.perItem))
		total += words(rank)
	}
	return counts, first, total
}

func reduceScattering(c *trial) {
	counts, first, total := c.shares(func(rank int) int { return c.uneven(rank, 0) })
	words, result := c.uneven(c.Rank, 0), c.reduced(c.group, c.Size).skip(first)
	if !c.inPlace {
		ReduceScatter(c.Team, c.operand(total), c.arrayIn(c.shared, words, nil, result), counts, c.op.Op)
		return
	}
	send := c.arrayIn(c.shared, total, c.from(c.Rank), func(i int) uint64 {
		if i < words {
			return result(i)
		}
		return c.from(c.Rank)(i)
	})
	ReduceScatter(c.Team, send, send.Slice(0, counts[c.Rank]), counts, c.op.Op)
}
