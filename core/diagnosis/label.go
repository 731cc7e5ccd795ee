package diagnosis

import (
	"fmt"

	"dunlin/core/p2p"
)

// labelOf names the communicator, window or file that has a context.
func (p *Part) labelOf(context *p2p.Context) string {
	for w := range p.objects.Wins.All {
		if w.Comm.Context == context {
			return "window " + w.Label()
		}
	}
	for f := range p.objects.Files.All {
		if f.Comm.Context == context {
			return fmt.Sprintf("file %q", f.Name())
		}
	}
	for c := range p.objects.Comms.All {
		if c.Context == context && c.Name == "" {
			return "communicator " + c.Label()
		} else if c.Context == context {
			return c.Label()
		}
	}
	return "a communicator that has been freed"
}

// commOf is check.Config.Comm. Errors on a communicator that the program cannot name always end the job.
func (p *Part) commOf(context uint32) (label string, fatal bool) {
	for c := range p.objects.Comms.All {
		if c.ID == context {
			return p.labelOf(c.Context), c.Errhandler.Fatal()
		}
	}
	for w := range p.objects.Wins.All {
		if w.Comm.ID == context {
			return p.labelOf(w.Comm.Context), true
		}
	}
	for f := range p.objects.Files.All {
		if f.Comm.ID == context {
			return p.labelOf(f.Comm.Context), true
		}
	}
	return "", true
}
