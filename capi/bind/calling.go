package bind

import (
	"strings"

	"dunlin/core/handle"
	"dunlin/core/std"
)

// Name implements site.Call.
func (c *call) Name() string {
	if c.form() {
		if c.largeName == "" { // every collective asks, and must not allocate
			c.largeName = c.name + "_c"
		}
		return c.largeName
	}
	return c.name
}

// Caller implements site.Call.
func (c *call) Caller() uintptr { return c.frame.Caller }

// Text implements site.Call. It leaves out addresses and arrays.
func (c *call) Text() string {
	var args []string
	for i, p := range c.params {
		if p.shape != immediate || c.width(i) == absent {
			continue
		}
		args = append(args, p.name+c.explain(i))
	}
	return c.Name() + "(" + strings.Join(args, ", ") + ")"
}

var specialValues = map[set]map[int64]string{
	setRank:     {std.ANY_SOURCE: "MPI_ANY_SOURCE", std.PROC_NULL: "MPI_PROC_NULL", std.ROOT: "MPI_ROOT"},
	setTag:      {std.ANY_TAG: "MPI_ANY_TAG"},
	setLockType: {std.LOCK_EXCLUSIVE: "MPI_LOCK_EXCLUSIVE", std.LOCK_SHARED: "MPI_LOCK_SHARED"},
}

// explain is show for an argument that is not at fault, where a name says more than a number.
func (c *call) explain(i int) string {
	switch set, value := c.params[i].set, c.get(i); {
	case specialValues[set][value] != "":
		return "=" + specialValues[set][value]
	case set == setWin && c.process.Wins.Get(handle.ID(value)) != nil:
		return "=" + c.process.Wins.Get(handle.ID(value)).Label()
	case set == setComm && c.process.Comms.Get(handle.ID(value)) != nil:
		return "=" + c.process.Comms.Get(handle.ID(value)).Label()
	}
	return c.show(i)
}
