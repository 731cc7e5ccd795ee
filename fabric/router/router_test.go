package router_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/fabric"
	"dunlin/fabric/fabrictest"
	"dunlin/fabric/router"
	"dunlin/fabric/shm"
	"dunlin/fabric/tcp"
)

// Even and odd ranks are on different hosts, whose network is loopback.
func TestContract(t *testing.T) {
	config, err := tcp.ReadConfig(func(name string) string { return map[string]string{"DUNLIN_TCP_INTERFACES": "127.0.0.1"}[name] })
	require.NoError(t, err)
	fabrictest.Run(t, func(t *testing.T, size int) []fabric.Fabric {
		hosts, fabrics := make([]int, size), make([]fabric.Fabric, size)
		for rank := range hosts {
			hosts[rank] = rank % 2
		}
		var ranks sync.WaitGroup
		for rank, job := range boot.InProcessOn(hosts) {
			ranks.Go(func() {
				var network *tcp.Fabric
				near, err := shm.Open(job, true)
				if err == nil {
					network, err = tcp.Open(job, tcp.Options{Config: config, Bell: near.Bell(), Fail: func(cause error) { t.Error(cause) }})
				}
				if !assert.NoError(t, err) {
					job.Abort(1, "cannot open the fabrics")
					return
				}
				for other := range size {
					assert.Equal(t, hosts[other] == hosts[rank], near.Reaches(fabric.Peer(other)))
				}
				fabrics[rank] = router.New(near, near.Reaches, network)
			})
		}
		ranks.Wait()
		require.NotContains(t, fabrics, nil)
		return fabrics
	})
}
