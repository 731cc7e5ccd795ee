package p2p

import (
	"dunlin/core/wire"
	"dunlin/fabric/sys/fifo"
)

// MessageCost is the credit that an eager message takes on top of its size.
const MessageCost = 256

// shares divides the budget for unexpected data among the peers. In a job of some hundreds of ranks or
// more, equal shares would each be too small for a few large eager messages, and ample ones too much in
// all. So every peer starts with enough for small messages, and the first to run out get more.
type shares struct {
	firstShare int64
	fullShare  int64
	unshared   int64 // left for raising shares

	heldCost int64             // of all peers
	waiting  fifo.Queue[*peer] // those whose offers wait for heldCost to fall
}

func newShares(budget int64, peers int) shares {
	const least, modest = 8 << 10, 32 << 20
	full := max(budget/int64(peers), min(budget, 4*EagerLimit))
	return shares{firstShare: min(full, max(least, max(budget, modest)/int64(peers))), fullShare: full, unshared: budget}
}

// batch is how much credit goes back at once.
func batch(share int64) int64 { return share / 4 }

func cost(size int64) int64 { return size + MessageCost }

// freeCredit notes that an eager message takes no memory here any more.
func (e *Engine) freeCredit(p *peer, size int64) {
	if p.slack -= size + MessageCost; p.slack < 0 {
		e.returnCredit(p)
	}
}

func (e *Engine) returnCredit(p *peer) {
	owed := batch(p.share) - p.slack
	p.slack = batch(p.share)
	e.sendCredit(p, owed)
}

// raiseShare follows a peer's running out of credit.
func (e *Engine) raiseShare(p *peer) {
	if more := e.fullShare - p.share; more > 0 && more <= e.unshared {
		e.unshared -= more
		p.slack += batch(e.fullShare) - batch(p.share)
		p.share = e.fullShare
		e.sendCredit(p, more)
	}
}

func (e *Engine) sendCredit(p *peer, amount int64) {
	e.sendHeader(p, wire.Header{Envelope: wire.Envelope{Kind: wire.Credit}, Size: amount})
}
