package collective

import (
	"dunlin/core/args"
	"dunlin/core/datatype"
	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/sched"
	"dunlin/core/std"
)

// roles says whether this rank is the root of a rooted operation, and whether it has a share of
// the data. In an intercommunicator the root has none.
func roles(c *object.Comm, root int) (isRoot, member bool, err error) {
	switch {
	case c.Inter && (root == std.ROOT || root == std.PROC_NULL):
		return root == std.ROOT, false, nil
	case uint(root) >= uint(c.Peers()):
		return false, false, c.NoSuchRank(std.ERR_ROOT, "root")
	}
	return !c.Inter && root == int(c.Rank), true, nil
}

func either(first bool, a, b datatype.Buffer) datatype.Buffer {
	if first {
		return a
	}
	return b
}

// only returns n for arguments that are significant, and otherwise 0.
func only(significant bool, n int) int {
	if significant {
		return n
	}
	return 0
}

// A flow says which of a collective's two sides is received, and so may have more room than data.
type flow struct{ own, all int64 }

var gathering, scattering = flow{args.LargeData, args.LargeRoom}, flow{args.LargeRoom, args.LargeData}

// ownAndAll checks the two sides of a gather, scatter or allgather: this rank's own share, and the
// first of all the ranks' blocks.
func (p *Part) ownAndAll(c *object.Comm, large flow, own, all *args.Data, hasOwn, hasAll bool) (share, block datatype.Buffer, err error) {
	if block, err = p.args.DataFor(only(hasAll, c.Peers()), all, large.all); err != nil {
		return share, block, err
	}
	if own.InPlace() && hasAll && !c.Inter {
		return block.Slice(int64(c.Rank)*block.Count, block.Count), block, nil
	}
	if share, err = p.args.DataFor(only(hasOwn, 1), own, large.own); err == nil && !c.Inter {
		err = p.lenience.CheckApart(c, share, block.Slice(int64(c.Rank)*block.Count, block.Count), own.Names[0])
	}
	return share, block, err
}

// ownAndEach is ownAndAll for blocks that vary.
func (p *Part) ownAndEach(c *object.Comm, large flow, own *args.Data, all *args.Blocks, hasOwn, hasAll bool) (share datatype.Buffer, blocks []datatype.Buffer, err error) {
	if hasAll {
		if blocks, err = p.args.Blocks(all, c.Peers(), nil, large.all, &p.recvs); err != nil {
			return share, nil, err
		}
		if own.InPlace() && !c.Inter {
			return blocks[c.Rank], blocks, nil
		}
	}
	if share, err = p.args.DataFor(only(hasOwn, 1), own, large.own); err == nil && hasAll && !c.Inter {
		err = p.lenience.CheckApart(c, share, blocks[c.Rank], own.Names[0])
	}
	return share, blocks, err
}

// checkTotal refuses blocks whose sizes cannot be added up.
func checkTotal(blocks []datatype.Buffer, name string) error {
	var total int64
	for _, block := range blocks {
		if total += block.Size(); total < 0 {
			return errs.Arg(std.ERR_COUNT, name, "together the blocks do not fit in memory")
		}
	}
	return nil
}

// regionOfAll returns the memory that blocks span.
func regionOfAll(blocks []datatype.Buffer) (all sched.Region) {
	for _, b := range blocks {
		all = all.Join(sched.RegionOf(b, 1))
	}
	return all
}
