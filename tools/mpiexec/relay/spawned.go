package relay

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// Spawned returns the Destination for the mpiexec of a spawned job, which has labelled and redirected what it writes.
// Its sources must have hosts that no other has.
func (o *Output) Spawned() Destination { return spawned{o} }

type spawned struct{ *Output }

func (o spawned) Write(from Source, text []byte) bool {
	return !errors.Is(o.sinkFor(from).write(from, "", text), unix.EPIPE)
}

// ForJob returns the format for a spawned job, whose files must not take the place of another's.
func (f Format) ForJob(name string) Format {
	expand := strings.NewReplacer("%%", "%%", "%g", name).Replace
	apart := func(pattern string) string {
		if pattern != "" && expand(pattern) == pattern && !strings.HasPrefix(pattern, "/dev/") {
			return pattern + "." + name
		}
		return expand(pattern)
	}
	return Format{Prefix: expand(f.Prefix), Stdout: apart(f.Stdout), Stderr: apart(f.Stderr), Merge: f.Merge}
}
