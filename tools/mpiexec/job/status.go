package job

import (
	"os"
	"time"

	"dunlin/core/diag"
	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/message"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/status"
)

// statusLimit is how long a status waits for a host.
const statusLimit = 3 * time.Second

// A statusServer asks the hosts what their ranks are doing, for `dunlin status` and -timeout.
type statusServer struct {
	s       *supervisor
	layout  *place.Layout
	began   time.Time
	lastID  int
	replies map[int]chan message.StatusReply // of the requests under way, by ID
}

// serve answers `dunlin status` for as long as mpiexec lives.
func (v *statusServer) serve() {
	v.began = time.Now()
	status.Serve(v.collect)
}

// collect runs outside the event loop.
func (v *statusServer) collect() diag.Job {
	s := v.s
	result := diag.Job{PID: os.Getpid(), Seconds: time.Since(v.began).Round(100 * time.Millisecond).Seconds()}
	replies := make(chan message.StatusReply, len(v.layout.Hosts))
	var id int
	released := make(chan bool)
	s.Post(func() {
		v.lastID++
		id, v.replies[v.lastID] = v.lastID, replies
		if result.Command = cmdline.Describe(s.job.Command.Programs); s.job.Origin.Name != "" {
			result.Command = "spawned job " + s.job.Origin.Name + ": " + result.Command
		}
		s.execute(message.StatusRequest{ID: id})
		released <- s.ranks.Released()
	})
	state, waiting := diag.NoAnswer, true
	if <-released { // mpiexec only waits for output, or for spawned jobs
		state, waiting = diag.Ended, false
	}
	defer s.Post(func() { delete(v.replies, id) })

	answered := map[int]bool{}
	for timeout := limit.NewTimer(statusLimit); waiting && len(answered) < len(v.layout.Hosts); {
		select {
		case reply := <-replies:
			result.Ranks, answered[reply.Host] = append(result.Ranks, reply.Ranks...), true
		case <-timeout.C:
			waiting = false
		}
	}
	for i, host := range v.layout.Hosts {
		for _, r := range host.Ranks {
			if !answered[i] {
				result.Ranks = append(result.Ranks, diag.Rank{Rank: r.Number, Host: host.Name, State: state})
			}
		}
	}
	result.Arrange()
	return result
}

func (v *statusServer) takeReply(reply message.StatusReply) {
	select {
	case v.replies[reply.ID] <- reply:
	default: // it is too late
	}
}
