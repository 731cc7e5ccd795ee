package check

import "dunlin/core/p2p"

// A Record is a collective call that has ended.
type Record struct {
	Stamp   p2p.Stamp
	Context uint32
	Tag     int32
}

// A History has the latest calls that may have left a message behind, to explain one that turns up.
type History struct {
	Calls   uint32
	Records [HistoryLength]Record
}

const (
	// HistoryLength is how many calls are remembered.
	HistoryLength = 512
	// PollEvery makes a rank whose calls never wait see such a message while it remembers its own call.
	PollEvery = HistoryLength / 4
)
