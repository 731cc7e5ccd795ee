package bind

import (
	"strconv"
	"strings"

	"dunlin/core/handle"
	"dunlin/core/std"
)

// Name implements site.Call.
func (c *call) Name() string {
	if c.form() {
		return c.name + "_c"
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
		// The lane puts MPI_PROC_NULL in the place of a rank that it has already sent to.
		if value := c.explain(i); !c.lane || value != "=MPI_PROC_NULL" {
			args = append(args, p.name+value)
		}
	}
	return c.Name() + "(" + strings.Join(args, ", ") + ")"
}

var specialRanks = map[int64]string{std.ANY_SOURCE: "MPI_ANY_SOURCE", std.PROC_NULL: "MPI_PROC_NULL", std.ROOT: "MPI_ROOT"}

// explain is show for an argument that is not at fault, where a name says more than a number.
func (c *call) explain(i int) string {
	switch set, value := c.params[i].set, c.get(i); {
	case set == setRank && specialRanks[value] != "":
		return "=" + specialRanks[value]
	case set == setTag && value == std.ANY_TAG:
		return "=MPI_ANY_TAG"
	case set == setComm && c.process.Comms.Get(handle.ID(value)) != nil:
		return "=" + c.process.Comms.Get(handle.ID(value)).Label()
	case c.lane && c.params[i].name == "count":
		return "=" + strconv.FormatInt(value+int64(c.frame.Skipped), 10)
	}
	return c.show(i)
}
