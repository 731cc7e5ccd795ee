package pmiserver

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/boot"
	"dunlin/core/boot/pmi"
)

// recorder admits a process unless its rank's last one has not finalized.
type recorder struct {
	events chan string
	taken  map[int]bool
}

func (r *recorder) Admit(rank, pid int, _ bool) bool {
	free := !r.taken[rank] && pid == os.Getpid()
	r.taken[rank] = true
	return free
}

func (r *recorder) TakePage(int, int, *os.File)  {}
func (r *recorder) Identify(int) boot.Identity   { return boot.Identity{} }
func (r *recorder) Refused(rank int, why string) { r.events <- fmt.Sprint(rank, " ", why) }

func (r *recorder) Finalized(rank int) { r.taken[rank] = false }
func (r *recorder) Left(rank int)      { r.events <- fmt.Sprint(rank, " left") }
func (r *recorder) Aborted(rank, status int, reason string) {
	r.events <- fmt.Sprintf("%d aborted with %d: %s", rank, status, reason)
}

func serve(t *testing.T, appNums ...int) (*Server, <-chan string) {
	handler := &recorder{events: make(chan string, 16), taken: map[int]bool{}}
	job := Job{Size: len(appNums), Universe: len(appNums), Apps: map[int]App{}}
	for rank, number := range appNums {
		job.Apps[rank] = App{Number: number}
	}
	s, err := Listen(job, NewStore("(vector,(0,1,1))", len(appNums), nil), handler)
	require.NoError(t, err)
	stopped := make(chan struct{})
	t.Cleanup(func() { <-stopped })
	go func() {
		defer close(stopped)
		defer s.Close()
		for {
			select {
			case <-s.Ready():
				assert.NoError(t, s.Serve())
			case <-t.Context().Done():
				return
			}
		}
	}()
	return s, handler.events
}

type env map[string]string

func (e env) Get(name string) string { return e[name] }
func (e env) Unset(name string)      { delete(e, name) }

func join(t *testing.T, s *Server, rank int) boot.Job {
	job, err := boot.Join(env{pmi.AddressVariable: s.Address(rank).String()})
	require.NoError(t, err)
	return job
}

func barrier(t *testing.T, a, b boot.Job) {
	other := make(chan error)
	go func() { other <- a.Barrier() }()
	require.NoError(t, b.Barrier())
	require.NoError(t, <-other)
}

func TestEachProgramInTurnHasItsOwnWorld(t *testing.T) {
	s, _ := serve(t, 0, 1)
	first0, first1 := join(t, s, 0), join(t, s, 1)
	require.Equal(t, []int{1, 2, 1}, []int{first1.Rank(), first1.Size(), first1.Facts().AppNum})
	require.NoError(t, first0.Put("key", "first"))
	barrier(t, first0, first1)
	require.NoError(t, first0.Finalize())

	second0 := join(t, s, 0)
	require.NoError(t, second0.Put("key", "second"))
	value, err := first1.Get(0, "key")
	require.NoError(t, err)
	require.Equal(t, "first", value)
	require.NoError(t, first1.Finalize())

	second1 := join(t, s, 1)
	barrier(t, second0, second1)
	value, err = second1.Get(0, "key")
	require.NoError(t, err)
	require.Equal(t, "second", value)
}

func TestRefusedProcessIsASingleton(t *testing.T) {
	s, _ := serve(t, 0, 0)
	require.True(t, join(t, s, 1).Launched())
	child := join(t, s, 1)
	require.Equal(t, []any{0, 1, false}, []any{child.Rank(), child.Size(), child.Launched()})
}

func TestAbort(t *testing.T) {
	s, events := serve(t, 0, 0)
	join(t, s, 1).Abort(512, "called MPI_Abort(MPI_COMM_WORLD, 512)")
	require.Equal(t, "1 aborted with 1: called MPI_Abort(MPI_COMM_WORLD, 512)", <-events)
}

func TestNonsenseIsDroppedAndHarmsNoRank(t *testing.T) {
	s, events := serve(t, 0, 0)
	for _, nonsense := range []string{
		"GET / HTTP/1.0\n", "cmd=abort exitcode=1\n", "cmd=initack pmiid=2\n", strings.Repeat("x", 2*pmi.LineMax),
		"cmd=initack pmiid=1\ncmd=dance\n",
	} {
		conn, err := net.Dial("unix", s.Address(0).Socket)
		require.NoError(t, err)
		_, err = io.WriteString(conn, nonsense)
		require.NoError(t, err)
		_, _ = io.ReadAll(conn) // returns when the server hangs up
		conn.Close()
	}
	require.Equal(t, "1 left", <-events, "only the last had been admitted")
	require.True(t, join(t, s, 0).Launched())
}
