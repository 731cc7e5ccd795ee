package p2p

// A storeChooser decides how data is written for one peer. When the two ranks share a cache, plain
// stores are twice as fast as streaming ones, which go through memory. When they do not, as on
// different sockets or core complexes, streaming is twice as fast. A virtual machine hides which is
// the case, and changes it, so the chooser now and then times a piece of each kind.
//
// Streaming leaves a ring's lines where plain stores are slow even from nearby. So it is only ever
// granted for a while, and each comparison comes after a lap of plain stores.
type storeChooser struct {
	streamingLeft int // bytes
	plainLeft     int // bytes, after those and before the next comparison
	plainCost     float64
	comparing     bool // plainCost is in, and the streamed piece is next
	votes         int  // for streaming, in a row
	spell         int  // the last grant of streaming, which doubles each time that it is renewed
}

const (
	shortestSpell = 2 << 20
	longestSpell  = 128 << 20
	plainSpell    = 1 << 20 // more than any ring holds
	votesToStream = 3
	// Streaming also slows the reader, which the writer's clock does not see.
	streamingHandicap = 1.5
)

// next says how to write a piece of n bytes, and whether to report its time.
func (c *storeChooser) next(n int) (streaming, timed bool) {
	switch {
	case c.streamingLeft > 0:
		c.streamingLeft -= n
		return true, false
	case c.plainLeft > 0:
		c.plainLeft -= n
		return false, false
	}
	return c.comparing, true
}

// report takes the time per byte of a piece.
func (c *storeChooser) report(cost float64) {
	if c.comparing = !c.comparing; c.comparing {
		c.plainCost = cost
		return
	}
	switch c.votes++; {
	case c.plainCost < streamingHandicap*cost:
		*c = storeChooser{spell: c.spell / 4, plainLeft: plainSpell}
	case c.votes == votesToStream:
		spell := min(max(2*c.spell, shortestSpell), longestSpell)
		*c = storeChooser{spell: spell, streamingLeft: spell, plainLeft: plainSpell}
	}
}
