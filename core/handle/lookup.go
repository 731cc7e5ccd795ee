package handle

// Table.Get tries the predefined handles and then the others. A caller that knows which it has can do just one.

// Defined returns the object of a handle from Define, or nil.
func (t *Table[T]) Defined(id ID) *T {
	if i, objects := uint(id-t.Null), t.predefined; i < uint(len(objects)) {
		return objects[i]
	}
	return nil
}

// Added returns the object of a handle from Add, or nil. It takes any number, so that a caller need not check
// that it fits an ID.
func (t *Table[T]) Added(id int64) *T { return Index[T](t.entries).Added(id) }

// An Index is a table's handles from Add, until the next Add. A loop can keep one in registers.
type Index[T any] []entry[T]

// Index returns the table's index.
func (t *Table[T]) Index() Index[T] { return t.entries }

// Added is Table.Added.
func (x Index[T]) Added(id int64) *T {
	if i := uint(id) & uint(len(x)-1); i < uint(len(x)) {
		if e := &x[i]; int64(e.id) == id {
			return e.object
		}
	}
	return nil
}
