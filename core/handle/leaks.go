package handle

// A Tracked is a Table of any kind.
type Tracked interface {
	// Track has each new handle keep what origin returns: a number for the call that made it.
	Track(origin func() uint16)
	// Leaks yields the noun and origin of each handle that the program should have freed, unless that is 0.
	Leaks(yield func(noun string, origin uint16) bool)
}

// An object that can have a handle which is not the program's to free says so.
type owned interface{ Owned() bool }

// Track implements Tracked.
func (t *Table[T]) Track(origin func() uint16) { t.origin, t.room = origin, 0 }

// Leaks implements Tracked.
func (t *Table[T]) Leaks(yield func(noun string, origin uint16) bool) {
	for _, e := range t.entries {
		if e.object == nil || e.origin == 0 {
			continue
		}
		if o, knows := any(e.object).(owned); (!knows || o.Owned()) && !yield(t.Noun, e.origin) {
			return
		}
	}
}
