package core

import (
	"dunlin/core/connect"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"dunlin/core/boot"
	"dunlin/fabric/sim"
)

// A cluster is a job on simulated hosts, which runs one step at a time and counts its traffic.
type cluster struct {
	hosts []int // by rank
	ends  []*sim.End
	ranks []*Process
}

func inBlocks(ranks, perHost int) []int {
	return placed(ranks, func(rank int) int { return rank / perHost })
}

func inTurn(ranks, hosts int) []int {
	return placed(ranks, func(rank int) int { return rank % hosts })
}

func placed(ranks int, hostOf func(rank int) int) []int {
	hosts := make([]int, ranks)
	for rank := range hosts {
		hosts[rank] = hostOf(rank)
	}
	return hosts
}

var neverSleep = map[string]string{"DUNLIN_DEADLOCK": "off", "DUNLIN_SPIN_US": "1000000000"} // a sleeping rank would take a thread

func clusterRank(job boot.Job, end *sim.End) *Process {
	c := &connect.Connection{Job: job, Fabric: end, Crowded: true, Offer: runtime.Gosched}
	for job.Host(c.Island) != job.Host(job.Rank()) {
		c.Island++
	}
	return New(testHost{env: neverSleep, connection: c})
}

func newCluster(hosts []int, ends []*sim.End) *cluster {
	c := &cluster{hosts: hosts, ends: ends}
	for rank, job := range boot.InProcessOn(hosts) {
		c.ranks = append(c.ranks, clusterRank(job, ends[rank]))
	}
	return c
}

// startCluster returns a cluster that is in MPI until the test ends.
func startCluster(t *testing.T, hosts []int, ends []*sim.End) *cluster {
	c := newCluster(hosts, ends)
	c.step(func(p *Process) { assert.NoError(t, p.Init()) })
	t.Cleanup(func() { c.step(func(p *Process) { assert.NoError(t, p.Finalize()) }) })
	return c
}

// traffic is what a step sent. A message of up to 16 KiB is one frame.
type traffic struct {
	all, crossing     sim.Tally // of the job, and between its hosts
	mostFrames        int       // from one rank
	mostPeers         int       // of one rank
	mostCrossingBytes int       // from one rank
}

// step runs body on every rank.
func (c *cluster) step(body func(p *Process)) (sent traffic) {
	var ranks sync.WaitGroup
	for _, p := range c.ranks {
		ranks.Go(func() {
			p.Lock()
			defer p.Unlock()
			body(p)
		})
	}
	ranks.Wait()
	for rank, end := range c.ends {
		before, peers := sent, end.TakeSent()
		for peer, tally := range peers {
			sent.all.Frames += tally.Frames
			sent.all.Bytes += tally.Bytes
			if c.hosts[peer] != c.hosts[rank] {
				sent.crossing.Frames += tally.Frames
				sent.crossing.Bytes += tally.Bytes
			}
		}
		sent.mostPeers = max(sent.mostPeers, len(peers))
		sent.mostFrames = max(sent.mostFrames, sent.all.Frames-before.all.Frames)
		sent.mostCrossingBytes = max(sent.mostCrossingBytes, sent.crossing.Bytes-before.crossing.Bytes)
	}
	return sent
}
