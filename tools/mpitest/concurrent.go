package mpitest

import (
	"sync"
	"testing"
)

// Subtests runs subtests that mostly sleep, all at once. t.Parallel would run one for each processor.
type Subtests struct {
	t       *testing.T
	running sync.WaitGroup
}

// Concurrently returns an empty set of t's subtests. t must call Wait before it returns.
func Concurrently(t *testing.T) *Subtests { return &Subtests{t: t} }

// Run starts a subtest.
func (s *Subtests) Run(name string, test func(*testing.T)) {
	s.running.Go(func() { s.t.Run(name, test) })
}

// Wait returns when all have ended.
func (s *Subtests) Wait() { s.running.Wait() }
