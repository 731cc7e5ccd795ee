package datatype

import (
	"runtime"

	"dunlin/fabric/sys/mem"
)

// A Cursor packs or unpacks a buffer piece by piece, and may stop at any byte. Its whole state is
// a position, so a copy of it is independent. It never allocates. The zero Cursor is at its end.
type Cursor struct {
	addr           uintptr // of a gap-free buffer's first byte; otherwise Buffer.Addr
	position, size int64   // in packed bytes
	count          int64
	scattered      *Type // nil for a gap-free buffer
}

// Reset moves the cursor to the start of b.
func (c *Cursor) Reset(b Buffer) {
	*c = Cursor{addr: b.Addr, size: b.Size(), count: b.Count}
	if c.size == 0 {
		return
	}
	if b.isRun() {
		c.addr += uintptr(b.Type.data.low)
	} else {
		c.scattered = b.Type
	}
}

// Remaining returns the packed bytes that lie ahead.
func (c *Cursor) Remaining() int64 { return c.size - c.position }

// SetPosition moves the cursor to a packed byte of its buffer, or to the nearer end.
func (c *Cursor) SetPosition(position int64) { c.position = max(0, min(position, c.size)) }

// Pack fills dst with the next bytes of the buffer, as far as they go, and returns their number.
func (c *Cursor) Pack(dst []byte) int {
	if c.scattered != nil {
		return c.move(dst, false)
	}
	return mem.Copy(dst, c.nextRun(len(dst)))
}

// Unpack stores src as the next bytes of the buffer, as far as they fit, and returns their number.
func (c *Cursor) Unpack(src []byte) int {
	if c.scattered != nil {
		return c.move(src, true)
	}
	return mem.Copy(c.nextRun(len(src)), src)
}

func (c *Cursor) nextRun(limit int) []byte {
	start := c.position
	c.position += min(int64(limit), c.size-start)
	return mem.Bytes(c.addr+uintptr(start), int(c.position-start))
}

func (c *Cursor) move(packed []byte, unpacking bool) int {
	position, n := c.position, min(int64(len(packed)), c.Remaining())
	if n == 0 {
		return 0
	}
	c.position += n
	c.scattered.move(c.addr, c.count, mem.Addr(packed), position, n, unpacking)
	runtime.KeepAlive(packed)
	return int(n)
}
