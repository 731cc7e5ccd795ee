package shm

import "dunlin/fabric/ring"

// A reclaimer uses a rank's idle polls to take back the lines that its next frames will fill, which the
// reader's cache still has from the last lap. It expects as much as was last written, to the same ring.
type reclaimer struct {
	writer    *ring.Writer
	written   uint64 // since the last idle poll
	next, end uint64 // positions in the stream
}

func (r *reclaimer) wrote(w *ring.Writer, length int) {
	if r.writer != w {
		r.writer, r.written = w, 0
	}
	r.written += uint64(length)
	r.end = 0
}

// idle reports whether there is more to take back.
func (r *reclaimer) idle() bool {
	// A step is short, so that it delays no frame that arrives meanwhile.
	const step = 16 * ring.Line
	w := r.writer
	if r.written > 0 {
		r.next, r.end, r.written = w.Position+ring.Line, w.Position+min(r.written, w.Mask/2), 0
	}
	if stop := min(r.next+step, r.end); r.next < stop {
		w.Claim(r.next, stop)
		r.next = stop
	}
	return r.next < r.end
}
