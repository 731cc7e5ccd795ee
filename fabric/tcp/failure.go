package tcp

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
)

var errBadBuffer = errors.New("the buffer of a message is not all valid memory: check its address, count and datatype")

// lose reports that traffic with a peer has failed.
func (f *Fabric) lose(p fabric.Peer, host string, cause error) {
	switch g := f.interJob; {
	case errors.Is(cause, unix.EFAULT):
		f.Failed(f.cannotTalk(p, host, errBadBuffer))
	case g != nil:
		g.lose(g.remote(p), cause)
	default:
		f.Lost(p, f.cannotTalk(p, host, cause))
	}
}

func (f *Fabric) cannotTalk(p fabric.Peer, host string, cause error) error {
	return fmt.Errorf("cannot talk to %s: %w", f.describe(p, host), cause)
}

func (f *Fabric) describe(p fabric.Peer, host string) string {
	if g := f.interJob; g != nil && g.remote(p) != nil {
		return g.remote(p).name
	}
	return fmt.Sprintf("rank %d on %s", p, host)
}

// drop is Transport.Drop.
func (f *Fabric) drop(p fabric.Peer, cause error) {
	if ofOtherJob := int(p) >= f.job.Size(); ofOtherJob != (f.interJob != nil) {
		return
	}
	f.Thread.Lock()
	defer f.Thread.Unlock()
	l := f.linkTo(p)
	l.dropped = true
	f.dropInput(l)
	f.end(l, cause)
}
