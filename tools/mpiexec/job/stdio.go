package job

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/relay"
)

// startInput begins to copy stdin to the hosts whose ranks need that.
func (h *head) startInput() {
	var readers []int
	for index, placed := range h.plan.Layout.Hosts {
		if slices.ContainsFunc(placed.Ranks, func(r place.Rank) bool { return h.s.ranks.NeedsStdinCopy(r.Number) }) {
			readers = append(readers, index)
		}
	}
	if readers == nil {
		return
	}
	stdin, err := relay.Input(unix.Stdin)
	if err != nil {
		h.s.ranks.Fail(err)
		return
	}
	h.inputAcks = make(chan message.InputAck, len(readers))
	go h.copyInput(stdin, readers)
}

// copyInput reads on only when every host has acknowledged the last piece.
func (h *head) copyInput(stdin int, readers []int) {
	defer unix.Close(stdin)
	for len(readers) > 0 {
		data := relay.Read(stdin)
		for _, index := range readers {
			h.s.Post(func() { h.s.execute(message.Input{Host: index, Data: data}) })
		}
		var remaining []int
		for range readers {
			if ack := <-h.inputAcks; ack.Open {
				remaining = append(remaining, ack.Host)
			}
		}
		readers = remaining
	}
}

// write runs outside the event loop, because it waits for the reader of mpiexec's output.
func (h *head) write(m message.Output) {
	if len(m.Text) == 0 {
		h.output.EndStream(m.Source)
		return
	}
	ack := message.OutputAck{Source: m.Source, Open: h.output.Write(m.Source, m.Text)}
	h.s.Post(func() { h.s.execute(ack) })
}

// notices are mpiexec's own messages while the job runs.
type notices struct {
	output  *relay.Output
	shown   map[string]bool
	writing sync.WaitGroup
}

// noticesMax keeps a large job, whose ranks all have the same trouble, from filling the screen.
const noticesMax = 4

// show does not wait for a slow reader.
func (n *notices) show(text string) {
	if len(n.shown) < noticesMax && !n.shown[text] {
		n.shown[text] = true
		n.writing.Go(func() { n.output.Report(text) })
	}
}
