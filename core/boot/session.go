package boot

import (
	"errors"

	"dunlin/core/boot/pmi"
)

// ErrNoKey is a Session's answer to a Get of something that was never Put.
var ErrNoKey = errors.New("no such key")

// A Session is one way to talk to a launcher. Its methods mean what Job's do, but keys and values
// are printable ASCII within PMI-1's limits, and Abort has the launcher kill every rank.
type Session interface {
	Put(key, value string) error
	Barrier() error
	Get(rank int, key string) (string, error)
	Abort(status int, reason string)
	Finalize() error
}

// Facts is what a launcher says about a job.
type Facts struct {
	Rank, Size   int
	AppNum       int    // the position of this rank's program on the command line; negative if unknown
	AppSize      int    // the ranks of that program; 0 or less if unknown
	UniverseSize int    // likewise
	Mapping      string // see pmi.MappingKey; empty if unknown
}

// A launchedJob is a Job under a launcher.
type launchedJob struct {
	layout
	session Session
	facts   Facts
}

func (m *launchedJob) Rank() int         { return m.facts.Rank }
func (m *launchedJob) Size() int         { return m.facts.Size }
func (m *launchedJob) Facts() Facts      { return m.facts }
func (m *launchedJob) UniverseSize() int { return max(m.facts.UniverseSize, m.facts.Size) }
func (m *launchedJob) Launched() bool    { return true }
func (m *launchedJob) Barrier() error    { return m.session.Barrier() }
func (m *launchedJob) Leave(int, bool)   {}
func (m *launchedJob) Finalize() error   { return m.session.Finalize() }

func (m *launchedJob) Abort(status int, reason string) { m.session.Abort(ExitStatus(status), reason) }

func (m *launchedJob) Put(key, value string) error {
	if err := checkEntry(key, value); err != nil {
		return err
	}
	return m.session.Put(pmi.Escape(key), pmi.Escape(value))
}

func (m *launchedJob) Get(rank int, key string) (string, error) {
	value, err := m.session.Get(rank, pmi.Escape(key))
	if errors.Is(err, ErrNoKey) {
		return "", errNoKey(key)
	}
	return pmi.Unescape(value), err
}
