package shm_test

import (
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/fabric"
	"dunlin/fabric/fabrictest"
	"dunlin/fabric/shm"
)

func open(t *testing.T, size int) []fabric.Fabric {
	fabrics, failures := make([]fabric.Fabric, size), make([]error, size)
	var ranks sync.WaitGroup
	for rank, job := range boot.InProcess(size) {
		ranks.Go(func() {
			if fabrics[rank], failures[rank] = shm.Open(job, true); failures[rank] != nil {
				job.Abort(1, "cannot open the fabric")
			}
		})
	}
	ranks.Wait()
	require.Equal(t, make([]error, size), failures)
	return fabrics
}

func join(t *testing.T, fabrics []fabric.Fabric) (ranks []fabrictest.Rank) {
	for _, f := range fabrics {
		c := fabrictest.NewControl(t, nil, f.Wakeup())
		f.(*shm.Fabric).Join(c)
		f.(*shm.Fabric).AllowCopies()
		ranks = append(ranks, fabrictest.Rank{Fabric: f, Control: c})
	}
	return ranks
}

func connect(t *testing.T, f fabric.Fabric, p fabric.Peer) fabric.Endpoint {
	endpoint, err := f.Connect(p)
	require.NoError(t, err)
	return endpoint
}

func TestContract(t *testing.T) {
	fabrictest.Run(t, func(t *testing.T, size int) []fabrictest.Rank { return join(t, open(t, size)) })
}

// Many ranks have smaller rings, and more than one word of watched bits.
func TestContractAmongManyRanks(t *testing.T) {
	const idle = 130
	fabrictest.Run(t, func(t *testing.T, size int) []fabrictest.Rank {
		fabrics := open(t, size+idle)
		for _, f := range fabrics[size:] {
			require.NoError(t, f.Close())
		}
		return join(t, fabrics[:size])
	})
}

func TestCloseLeavesNoDescriptor(t *testing.T) {
	descriptors := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return len(entries)
	}
	before := descriptors()
	for _, f := range open(t, 3) {
		connect(t, f, 0)
		require.NoError(t, f.Close())
	}
	require.Equal(t, before, descriptors())
}
