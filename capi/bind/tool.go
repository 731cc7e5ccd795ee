package bind

import (
	"dunlin/core/handle"
	"dunlin/core/mpit"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// failInTool returns one of the tool interface's own codes, and calls no handler.
func (c *call) failInTool(class int) {
	if class < std.T_ERR_CANNOT_INIT {
		class = std.T_ERR_INVALID
	}
	c.frame.Result = int32(c.fromCore(setError, int64(class)))
}

// outText stores as much as the next parameter has room for, and there the room that all of it needs.
func (c *call) outText(i int, value string) {
	if c.address(i+1) == 0 {
		return
	}
	room := mem.At[int32](c.address(i + 1))
	if c.address(i) != 0 {
		c.outString(i, value, int(*room)-1)
	}
	*room = int32(len(value) + 1)
}

// inObject returns the communicator that a parameter points to, or nil.
func (c *call) inObject(i int) *object.Comm {
	if c.address(i) == 0 {
		return nil
	}
	return c.process.Objects.Comms.Get(handle.ID(c.toCore(setComm, mem.Integer(c.address(i), c.abi.handleSize))))
}

func (c *call) inEventFunction(i int) mpit.EventFunction {
	f := c.callback(i)
	if f.address == 0 {
		return nil
	}
	return func(safety int, data int64, first ...int64) {
		f.call(append(first, f.fromCore(setSafety, int64(safety)), data), func(int) bool { return false })
	}
}
