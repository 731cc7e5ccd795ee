package router_test

import (
	"fmt"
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

// renamed keeps the start-up keys of two TCP fabrics apart.
type renamed struct {
	boot.Job
	prefix string
}

func (r renamed) Put(key, value string) error { return r.Job.Put(r.prefix+key, value) }

func (r renamed) Get(rank int, key string) (string, error) { return r.Job.Get(rank, r.prefix+key) }

// open joins shared memory and some networks on loopback, among which it spreads the pairs of ranks.
func open(t *testing.T, job boot.Job, networks int) (rank fabrictest.Rank, _ error) {
	config, err := tcp.ReadConfig(func(name string) string { return map[string]string{"DUNLIN_TCP_INTERFACES": "127.0.0.1"}[name] })
	if err != nil {
		return rank, err
	}
	near, err := shm.Open(job, true)
	if err != nil {
		return rank, err
	}
	c := fabrictest.NewControl(t, job, near.Wakeup())
	near.Join(c)
	near.AllowCopies()
	opened := make([]fabric.Fabric, networks)
	r := router.New(router.Config{Control: c, Near: near, Reaches: near.Reaches, Choose: func(p fabric.Peer) (fabric.Fabric, error) {
		if int(p) >= job.Size() {
			return nil, fmt.Errorf("peer %d is unknown", p)
		}
		assert.NotEqual(t, job.Host(job.Rank()), job.Host(int(p)))
		return opened[(int(p)+job.Rank()+1)/2%networks], nil
	}})
	for i := range opened {
		options := tcp.Options{Config: config, Control: c}
		if opened[i], err = tcp.Open(renamed{job, fmt.Sprint(i)}, options); err != nil {
			return rank, err
		}
		r.Add(opened[i])
	}
	return fabrictest.Rank{Fabric: r, Control: c}, nil
}

// Even and odd ranks are on different hosts.
func TestContract(t *testing.T) {
	fabrictest.Run(t, func(t *testing.T, size int) []fabrictest.Rank {
		hosts, fabrics := make([]int, size), make([]fabrictest.Rank, size)
		for rank := range hosts {
			hosts[rank] = rank % 2
		}
		var ranks sync.WaitGroup
		for rank, job := range boot.InProcessOn(hosts) {
			ranks.Go(func() {
				if r, err := open(t, job, 2); assert.NoError(t, err) {
					fabrics[rank] = r
				} else {
					job.Abort(1, "cannot open the fabrics")
				}
			})
		}
		ranks.Wait()
		require.NotContains(t, fabrics, fabrictest.Rank{})
		return fabrics
	})
}

func TestPeerBeyondTheJobIsChosenFor(t *testing.T) {
	r, err := open(t, boot.Alone(), 1)
	require.NoError(t, err)
	_, err = r.Fabric.Connect(1000)
	require.EqualError(t, err, "peer 1000 is unknown")
	require.NoError(t, r.Fabric.Close())
}
