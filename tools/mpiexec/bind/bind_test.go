package bind

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// server has 2 sockets of 2 cores of 2 threads. As on many real ones, neighbouring numbers are on
// different sockets.
func server(allowed ...int) []cpu {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text + "\n")} }
	system := fstest.MapFS{
		"node/online": file("0-1"), "node/node0/cpulist": file("0,2,4,6"), "node/node1/cpulist": file("1,3,5,7"),
	}
	for id := range 8 {
		folder := fmt.Sprintf("cpu/cpu%d/topology/", id)
		system[folder+"thread_siblings_list"] = file(fmt.Sprintf("%d,%d", id%4, id%4+4))
		system[folder+"physical_package_id"] = file(fmt.Sprint(id % 2))
	}
	if allowed == nil {
		allowed = []int{0, 1, 2, 3, 4, 5, 6, 7}
	}
	return readTopology(system, allowed)
}

// planned keeps its claims until the test ends, apart from those of other tests.
func planned(t *testing.T, policy Policy, threads []int, cpus []cpu) (*Plan, [][]int) {
	return plannedWith(t, Options{Policy: policy}, threads, cpus)
}

func plannedWith(t *testing.T, options Options, threads []int, cpus []cpu) (*Plan, [][]int) {
	p, err := plan(options, threads, cpus, fmt.Sprintf("@%d-%s-", os.Getpid(), t.Name()))
	require.NoError(t, err)
	t.Cleanup(p.Release)
	var all [][]int
	for rank := range threads {
		if ids := p.CPUs(rank); ids != nil {
			all = append(all, ids)
		}
	}
	return p, all
}

func single(ranks int) []int { return slices.Repeat([]int{1}, ranks) }

func TestPlans(t *testing.T) {
	for name, c := range map[string]struct {
		policy  Policy
		threads []int
		cpus    []cpu
		want    [][]int
	}{
		"a socket each":      {Auto, []int{4, 1}, server(), [][]int{{0, 4, 2, 6}, {1, 5, 3, 7}}},
		"uneven":             {Auto, single(3), server(), [][]int{{0, 4}, {2, 6}, {1, 5, 3, 7}}},
		"threads of a core":  {Auto, single(2), server(1, 5), [][]int{{1}, {5}}},
		"oversubscribed":     {Auto, single(9), server(), nil},
		"too many threads":   {Auto, []int{1, 5}, server(), nil},
		"topology is hidden": {Auto, single(2), readTopology(fstest.MapFS{}, []int{3, 9}), [][]int{{3}, {9}}},
		"core":               {Core, []int{8, 8}, server(), [][]int{{0, 4}, {2, 6}}},
		"core wraps":         {Core, single(3), server(0, 1), [][]int{{0}, {1}, {0}}},
		"hwthread":           {HardwareThread, single(3), server(), [][]int{{0}, {4}, {2}}},
		"socket":             {Socket, single(4), server(0, 1, 2), [][]int{{0, 2}, {0, 2}, {1}, {1}}},
		"numa":               {NUMA, single(2), server(0, 1, 2), [][]int{{0, 2}, {1}}},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := planned(t, c.policy, c.threads, c.cpus)
			require.Equal(t, c.want, got)
		})
	}
}

func TestOptions(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		ranks   int
		want    [][]int
	}{
		"two cores each":   {Options{Policy: Core, Width: 2}, 2, [][]int{{0, 4, 2, 6}, {1, 5, 3, 7}}},
		"wider than all":   {Options{Policy: Socket, Width: 9}, 1, [][]int{{0, 4, 2, 6, 1, 5, 3, 7}}},
		"sockets in turn":  {Options{Policy: Core, Spread: Socket, Cyclic: true}, 3, [][]int{{0, 4}, {1, 5}, {2, 6}}},
		"two a socket":     {Options{Policy: HardwareThread, Spread: Socket, Units: 2}, 4, [][]int{{0}, {4}, {1}, {5}}},
		"shares of a node": {Options{Spread: NUMA, Cyclic: true}, 3, [][]int{{0, 4}, {1, 5, 3, 7}, {2, 6}}},
		"only these":       {Options{Policy: None, Only: []int{3, 1}}, 2, [][]int{{1, 3}, {1, 3}}},
		"listed":           {Options{Listed: [][]int{{7}, {0, 2}}}, 3, [][]int{{7}, {0, 2}, {7}}},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := plannedWith(t, c.options, single(c.ranks), server())
			require.Equal(t, c.want, got)
		})
	}
	_, err := plan(Options{Listed: [][]int{{8}}}, single(1), server(), "")
	require.ErrorContains(t, err, "CPU 8")
	_, err = plan(Options{Spread: Socket, Units: 1}, single(1), server(), "")
	require.ErrorContains(t, err, "this one has 2")
}

func TestSharedCache(t *testing.T) {
	cpus, system := server(0, 1, 2, 3), fstest.MapFS{}
	for id, list := range []string{"0,2", "1", "0,2", "3"} {
		system[fmt.Sprintf("cpu/cpu%d/cache/index3/shared_cpu_list", id)] = &fstest.MapFile{Data: []byte(list)}
	}
	readCaches(system, cpus, L3Cache)
	_, got := planned(t, L3Cache, single(3), cpus)
	require.Equal(t, [][]int{{0, 2}, {1}, {3}}, got)
}

func TestJobsKeepOffEachOthersCores(t *testing.T) {
	first, got := planned(t, Core, single(1), server(2, 6))
	require.Equal(t, [][]int{{2, 6}}, got)

	_, got = planned(t, Auto, single(2), server())
	require.Nil(t, got, "one core is taken")
	second, got := planned(t, Core, single(2), server())
	require.Equal(t, [][]int{{0, 4}, {1, 5}}, got, "the unbound job holds nothing")

	first.Release()
	second.Release()
	_, got = planned(t, Auto, single(2), server())
	require.Len(t, got, 2)
}

func TestThreadsWanted(t *testing.T) {
	assert.Equal(t, 1, ThreadsWanted(map[string]string{"OMP_NUM_THREADS": "many"}))
	assert.Equal(t, 8, ThreadsWanted(map[string]string{"OMP_NUM_THREADS": "4, 2", "MKL_NUM_THREADS": "3"}))
	assert.Equal(t, 3, ThreadsWanted(map[string]string{"OMP_NUM_THREADS": "0", "OPENBLAS_NUM_THREADS": "3"}))
}
