package job

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"dunlin/core/diag"
	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/status"
)

// surveyLimit is how long a status waits for a host.
const surveyLimit = 3 * time.Second

type (
	// survey is an order to say what the ranks are doing.
	survey struct{ ID int }
	// surveyed is one host's answer.
	surveyed struct {
		ID, Host int
		Ranks    []diag.Rank
	}
)

// surveys is the head's part in `dunlin status`.
type surveys struct {
	began time.Time
	last  int
	open  map[int]chan surveyed
}

func (j *job) answerSurvey(id int) {
	if j.host.Index == noHost {
		return
	}
	ranks, pages := make([]diag.Rank, len(j.ranks)), make([]*diag.Reader, len(j.ranks))
	for i, r := range j.ranks {
		ranks[i] = diag.Rank{Rank: r.number, Host: j.host.Name, PID: r.started.pid, State: diag.BeforeMPI}
		switch {
		case r.started.pid == 0:
			ranks[i].State = diag.NotStarted
		case r.over(), r.member != nil && r.member.left && r.page != nil && r.page.pid == r.member.pid:
			ranks[i].State = diag.Ended
		case r.page != nil:
			ranks[i].PID, pages[i] = r.page.pid, r.page.Reader
		}
	}
	go func() {
		diag.Survey(ranks, pages)
		j.post(func() { j.tell(surveyed{id, j.host.Index, ranks}) })
	}()
}

// serveStatus answers `dunlin status` for as long as mpiexec lives.
func (h *head) serveStatus() {
	h.surveys = surveys{began: time.Now(), open: map[int]chan surveyed{}}
	status.Serve(h.status)
}

// status runs apart from the state's goroutine.
func (h *head) status() diag.Job {
	j := h.job
	result := diag.Job{PID: os.Getpid(), Seconds: time.Since(h.surveys.began).Round(100 * time.Millisecond).Seconds()}
	var id int
	var unanswered map[int][]diag.Rank
	opened := make(chan chan surveyed)
	j.post(func() {
		result.Command, unanswered = h.commandLine(), h.placedRanks()
		if j.finishing { // mpiexec only waits for output, or for spawned jobs
			for _, r := range slices.Concat(slices.Collect(maps.Values(unanswered))...) {
				r.State = diag.Ended
				result.Ranks = append(result.Ranks, r)
			}
			clear(unanswered)
		}
		h.surveys.last++
		id = h.surveys.last
		h.surveys.open[id] = make(chan surveyed, len(unanswered))
		j.obey(survey{id})
		opened <- h.surveys.open[id]
	})
	answers := <-opened
	defer j.post(func() { delete(h.surveys.open, id) })
	for patience, waiting := limit.NewTimer(surveyLimit), true; waiting && len(unanswered) > 0; {
		select {
		case answer := <-answers:
			result.Ranks = append(result.Ranks, answer.Ranks...)
			delete(unanswered, answer.Host)
		case <-patience.C:
			waiting = false
		}
	}
	for _, ranks := range unanswered {
		result.Ranks = slices.Concat(result.Ranks, ranks)
	}
	result.Arrange()
	return result
}

func (h *head) takeAnswer(answer surveyed) {
	select {
	case h.surveys.open[answer.ID] <- answer:
	default: // it is too late
	}
}

func (h *head) placedRanks() map[int][]diag.Rank {
	byHost := map[int][]diag.Rank{}
	for i, placed := range h.layout.Hosts {
		for _, r := range placed.Ranks {
			byHost[i] = append(byHost[i], diag.Rank{Rank: r.Number, Host: placed.Name, State: diag.NoAnswer})
		}
	}
	return byHost
}

func (h *head) commandLine() string {
	var programs []string
	for _, p := range h.job.Command.Programs {
		programs = append(programs, strings.Join(p.Args, " "))
	}
	if name := h.job.Lineage.Name; name != "" {
		programs[0] = "spawned job " + name + ": " + programs[0]
	}
	return strings.Join(programs, " : ")
}

// timeOut shows the status and then ends the job. A reader that never reads does not keep the job alive.
func (h *head) timeOut() {
	j := h.job
	text := fmt.Sprintf("the job has reached its time limit of %g s", j.Command.Timeout.Seconds())
	h.failures = append(h.failures, &report{Status: timeoutStatus, Text: text, Kind: launcherFailed})
	if !j.started || j.shutdown.step != notBegun {
		j.beginShutdown(0)
		return
	}
	end := func() { j.post(func() { j.beginShutdown(0) }) }
	limit.AfterFunc(surveyLimit+time.Second, end)
	go func() {
		status := h.status()
		h.output.Explain("at the time limit, this is what the ranks were doing:", status.Table())
		end()
	}()
}
