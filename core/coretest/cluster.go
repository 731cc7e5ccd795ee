package coretest

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core"
	"dunlin/core/boot"
	"dunlin/core/connect"
	"dunlin/fabric/sim"
)

// A Cluster is a job on simulated hosts, which runs one step at a time and counts its traffic.
type Cluster struct {
	Hosts []int // by rank
	Ends  []*sim.End
	Ranks []*core.Process
}

// InBlocks returns the host of each rank, if those fill one host after another.
func InBlocks(ranks, perHost int) []int {
	return Placed(ranks, func(rank int) int { return rank / perHost })
}

// InTurn returns the host of each rank, if those are dealt out in turn.
func InTurn(ranks, hosts int) []int {
	return Placed(ranks, func(rank int) int { return rank % hosts })
}

// Placed returns the host of each rank.
func Placed(ranks int, hostOf func(rank int) int) []int {
	hosts := make([]int, ranks)
	for rank := range hosts {
		hosts[rank] = hostOf(rank)
	}
	return hosts
}

// NeverSleep is an environment in which a rank always polls.
var NeverSleep = map[string]string{"DUNLIN_DEADLOCK": "off", "DUNLIN_SPIN_US": "1000000000"} // a sleeping rank would take a thread

// ClusterRank returns a rank that has not called MPI_Init.
func ClusterRank(job boot.Job, end *sim.End) *core.Process {
	c := &connect.Connection{Job: job, Fabric: end, Crowded: true, Yield: runtime.Gosched}
	for job.Host(c.MemoryDomain) != job.Host(job.Rank()) {
		c.MemoryDomain++
	}
	return core.New(Host{Env: NeverSleep, Connection: c})
}

// NewCluster returns a cluster of such ranks.
func NewCluster(hosts []int, ends []*sim.End) *Cluster {
	c := &Cluster{Hosts: hosts, Ends: ends}
	for rank, job := range boot.InProcessOn(hosts) {
		c.Ranks = append(c.Ranks, ClusterRank(job, ends[rank]))
	}
	return c
}

// StartCluster returns a cluster that is in MPI until the test ends.
func StartCluster(t *testing.T, hosts []int, ends []*sim.End) *Cluster {
	c := NewCluster(hosts, ends)
	c.Step(func(p *core.Process) { assert.NoError(t, p.Init()) })
	t.Cleanup(func() { c.Step(func(p *core.Process) { assert.NoError(t, p.Finalize()) }) })
	return c
}

// Traffic is what a step sent. A message of up to 16 KiB is one frame.
type Traffic struct {
	All, Crossing     sim.Tally // of the job, and between its hosts
	MostFrames        int       // from one rank
	MostPeers         int       // of one rank
	MostCrossingBytes int       // from one rank
}

// Step runs body on every rank.
func (c *Cluster) Step(body func(p *core.Process)) (sent Traffic) {
	var ranks sync.WaitGroup
	for _, p := range c.Ranks {
		ranks.Go(func() {
			p.Lock()
			defer p.Unlock()
			body(p)
		})
	}
	ranks.Wait()
	for rank, end := range c.Ends {
		before, peers := sent, end.TakeSent()
		for peer, tally := range peers {
			sent.All.Frames += tally.Frames
			sent.All.Bytes += tally.Bytes
			if c.Hosts[peer] != c.Hosts[rank] {
				sent.Crossing.Frames += tally.Frames
				sent.Crossing.Bytes += tally.Bytes
			}
		}
		sent.MostPeers = max(sent.MostPeers, len(peers))
		sent.MostFrames = max(sent.MostFrames, sent.All.Frames-before.All.Frames)
		sent.MostCrossingBytes = max(sent.MostCrossingBytes, sent.Crossing.Bytes-before.Crossing.Bytes)
	}
	return sent
}
