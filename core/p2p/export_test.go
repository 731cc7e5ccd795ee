package p2p

import "dunlin/core/deadlock"

// Counts returns a statement that has only its counts of frames.
func (e *Engine) Counts() *deadlock.Statement {
	s := new(deadlock.Statement)
	e.countFrames(s)
	return s
}
