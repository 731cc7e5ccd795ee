package bind

import (
	"strings"

	"dunlin/core/handle"
)

// Name implements p2p.Call.
func (c *call) Name() string {
	if int(c.frame.Function) >= len(functionRows) {
		return functionOf(c.frame).name
	}
	name := functionRows[c.frame.Function].name
	if c.form() {
		name.end += uint16(len("_c"))
	}
	return name.String()
}

// Caller implements p2p.Call.
func (c *call) Caller() uintptr { return c.frame.Caller }

// Text implements p2p.Call. It leaves out addresses and arrays.
func (c *call) Text() string {
	c.prepare()
	var args []string
	for i, p := range c.params {
		if p.shape != immediate || c.width(i) == absent {
			continue
		}
		args = append(args, p.name+c.explain(i))
	}
	return c.Name() + "(" + strings.Join(args, ", ") + ")"
}

// specialName returns "" for a value that is better shown as a number.
func specialName(s set, value int64) string {
	if s == setRank || s == setTag || s == setLockType {
		for _, c := range namedConstants {
			if c.set == s && c.value == value {
				return c.name
			}
		}
	}
	return ""
}

// explain is show for an argument that is not at fault, where a name says more than a number.
func (c *call) explain(i int) string {
	switch set, value := c.params[i].set, c.get(i); {
	case specialName(set, value) != "":
		return "=" + specialName(set, value)
	case set == setWin && c.process.Objects.Wins.Get(handle.ID(value)) != nil:
		return "=" + c.process.Objects.Wins.Get(handle.ID(value)).Label()
	case set == setComm && c.process.Objects.Comms.Get(handle.ID(value)) != nil:
		return "=" + c.process.Objects.Comms.Get(handle.ID(value)).Label()
	}
	return c.show(i)
}
