package bind

import (
	"dunlin/core/handle"
	"dunlin/core/object"
)

func (c *call) inID(i int) handle.ID { return handle.ID(c.get(i)) }

func (c *call) outID(i int, id handle.ID) { c.putAt(i, 0, int64(id)) }

func (c *call) outNull(i int) { c.putAt(i, 0, nulls[c.params[i].set]) }

func find[T any](c *call, i int, id handle.ID, table *handle.Table[T]) *T {
	object := table.Get(id)
	if object == nil && (id != table.Null || !c.params[i].nullable) {
		c.failWith(table.Invalid(id, c.params[i].name))
	}
	return object
}

func (c *call) outDatatypeArray(i int, types []*object.Datatype, limit int) {
	writeArray(c, i, types, limit, func(t *object.Datatype) int64 { return int64(t.Handle()) })
}
