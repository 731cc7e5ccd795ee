// Package bsend accounts for buffered sends. An attached buffer is only a budget: the copies live in
// Dunlin's own memory, so it never fragments and the program's buffer is never touched.
package bsend

// overhead is what a message costs beyond its size. It is within MPI_BSEND_OVERHEAD in every ABI.
const overhead = 64

// A Buffer is what MPI_Buffer_attach has been given.
type Buffer struct {
	Addr uintptr
	Size int64
	used int64
	// The epochs from oldest to newest may have messages left.
	oldest, newest *epoch
}

// An epoch is the messages between two flushes.
type epoch struct {
	buffer   *Buffer
	number   int
	messages int
	next     *epoch
}

// New returns an empty buffer.
func New(addr uintptr, size int64) *Buffer {
	b := &Buffer{Addr: addr, Size: size}
	b.oldest = &epoch{buffer: b}
	b.newest = b.oldest
	return b
}

// Free returns the bytes that no message uses.
func (b *Buffer) Free() int64 { return b.Size - b.used }

// Fits reports whether there is room for a message.
func (b *Buffer) Fits(size int64) bool { return size <= b.Free()-overhead }

// A Charge is the room that one message takes. The zero Charge takes none.
type Charge struct {
	epoch *epoch
	bytes int64
}

// Charge takes room for a message that fits.
func (b *Buffer) Charge(size int64) Charge {
	b.used += size + overhead
	b.newest.messages++
	return Charge{b.newest, size + overhead}
}

// Refund gives the room back, and reports whether there was any.
func (c Charge) Refund() bool {
	if c.epoch == nil {
		return false
	}
	c.epoch.buffer.used -= c.bytes
	c.epoch.messages--
	c.epoch.buffer.dropEmptyEpochs()
	return true
}

func (b *Buffer) dropEmptyEpochs() {
	for b.oldest != b.newest && b.oldest.messages == 0 {
		b.oldest = b.oldest.next
	}
}

// A Flush stands for the messages that a buffer held when it began.
type Flush struct{ last *epoch }

// Flush begins one. b may be nil.
func (b *Buffer) Flush() Flush {
	if b == nil {
		return Flush{}
	}
	last := b.newest
	last.next = &epoch{buffer: b, number: last.number + 1}
	b.newest = last.next
	b.dropEmptyEpochs()
	return Flush{last}
}

// Done reports whether all of those messages have been refunded.
func (f Flush) Done() bool { return f.last == nil || f.last.buffer.oldest.number > f.last.number }

// Awaits reports whether a message is one of them.
func (f Flush) Awaits(c Charge) bool {
	return f.last != nil && c.epoch != nil && c.epoch.buffer == f.last.buffer && c.epoch.number <= f.last.number
}
