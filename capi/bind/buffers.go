package bind

import (
	"strings"

	"dunlin/capi/frame"
	"dunlin/core/args"
	"dunlin/core/mpi/pt2pt"
	"dunlin/fabric/sys/mem"
)

func (c *call) inBuffer(i int) uintptr {
	if c.frame.Args[i] >= mem.FirstAddress || c.params[i].set != setAddress && !c.isSection(i) {
		return c.address(i)
	}
	return c.unusualBuffer(i)
}

// unusualBuffer is for a sentinel or an array section. It needs no prepare.
func (c *call) unusualBuffer(i int) uintptr {
	if c.isSection(i) {
		c.prepare()
		return c.inSection(i)
	}
	addr, _ := c.dialects[frame.C].in[setAddress](c.frame.Args[i])
	return uintptr(addr)
}

// unusualData amends message data whose buffer is such.
func (c *call) unusualData(i int, data *args.Data) {
	if data.Addr = c.unusualBuffer(i); c.isSection(i) && c.params[i].section == viewed {
		data.Section = c.section(i)
	}
}

// inPartitions returns the buffer, partitions, count and datatype that start at parameter i.
func (c *call) inPartitions(i int, names *args.Names) pt2pt.Partitions {
	p := pt2pt.Partitions{Number: c.inInt(i + 1), Data: args.Data{
		Addr: c.inBuffer(i), Count: c.frame.Args[i+2], Type: c.inID(i + 3), Names: &args.Names{names[0], names[2], names[3]},
	}}
	if c.isSection(i) {
		p.Section = c.section(i)
	}
	p.MayBeInt = c.abi.name == "standard" && !strings.HasSuffix(c.name, "_c")
	return p
}

// outDetached stores a buffer's address.
func (c *call) outDetached(i int, value uintptr) { c.putAt(i, 0, int64(value)) }
