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

func TestContract(t *testing.T) { fabrictest.Run(t, open) }

// Many ranks have smaller rings, and more than one word of knocks.
func TestContractAmongManyRanks(t *testing.T) {
	const idle = 130
	fabrictest.Run(t, func(t *testing.T, size int) []fabric.Fabric {
		fabrics := open(t, size+idle)
		for _, f := range fabrics[size:] {
			require.NoError(t, f.Close())
		}
		return fabrics[:size]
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
		require.NoError(t, f.Connect(0))
		require.NoError(t, f.Close())
	}
	require.Equal(t, before, descriptors())
}
