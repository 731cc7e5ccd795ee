package check

import "dunlin/core/wire"

// A record is a collective call that has ended.
type record struct {
	signature wire.Signature
	context   uint32
	tag       int32
}

// A history has the latest calls that may have left a message behind, to explain one that turns up.
type history struct {
	calls   uint32
	records [HistoryLength]record
}

const (
	// HistoryLength is how many calls are remembered.
	HistoryLength = 512
	// pollEvery makes a rank whose calls never wait see such a message while it remembers its own call.
	pollEvery = HistoryLength / 4
)

func (m *Monitor) remember(context uint32, c *Call) {
	r := &m.history.records[m.history.calls%HistoryLength]
	r.signature, r.context, r.tag = c.Signature, context, c.tag
	m.history.calls++
}

// latest returns the last of a context's calls that is wanted, or nil.
func (m *Monitor) latest(context uint32, wanted func(*record) bool) *wire.Signature {
	for back := range uint32(HistoryLength) {
		if r := &m.history.records[(m.history.calls-1-back)%HistoryLength]; r.signature.Call != 0 && r.context == context && wanted(r) {
			return &r.signature
		}
	}
	return nil
}
