package mpitest

import (
	"sync"
	"testing"
)

// A Crowd runs subtests that mostly sleep, all at once. t.Parallel would run one for each processor.
type Crowd struct {
	t       *testing.T
	running sync.WaitGroup
}

// NewCrowd returns a crowd of t's subtests. t must call Wait before it returns.
func NewCrowd(t *testing.T) *Crowd { return &Crowd{t: t} }

// Run starts a subtest.
func (c *Crowd) Run(name string, test func(*testing.T)) { c.running.Go(func() { c.t.Run(name, test) }) }

// Wait returns when all have ended.
func (c *Crowd) Wait() { c.running.Wait() }
