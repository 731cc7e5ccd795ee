package job

import (
	"fmt"
	"sync"

	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/limit"
	"dunlin/fabric/sys/settings"
	"dunlin/tools/mpiexec/stray"
)

// This file sees to it that ranks which do not become one job are reported.

// News.
type (
	notice struct{ Text string }
	// unjoined is a rank whose MPI has not joined the job. It comes while that runs, or at the end, or both.
	unjoined struct {
		Text string
		stray.Finding
		Final bool
	}
	// library says what a host's first rank of that kind runs on.
	library struct {
		World, Rank int
		OwnMPI      bool
	}
)

// joining is the head's part.
type joining struct {
	first    map[int]library // by world
	unjoined *unjoined       // the surest of the final ones
	said     map[string]bool
	warned   bool
	saying   sync.WaitGroup
}

// noticesMax keeps a large job, whose ranks all have the same trouble, from filling the screen.
const noticesMax = 4

// say does not wait for a slow reader.
func (h *head) say(text string) {
	j := &h.joining
	if j.said == nil {
		j.said = map[string]bool{}
	}
	if len(j.said) < noticesMax && !j.said[text] {
		j.said[text] = true
		j.saying.Go(func() { h.output.Report(text) })
	}
}

func (j *job) Refused(number int, why string) {
	j.tell(notice{fmt.Sprintf("rank %d on %s %s", number, j.host.Name, why)})
}

func (j *job) noteLibrary(r *rank, ownMPI bool) {
	if kind := (library{World: r.joins, OwnMPI: ownMPI}); !j.toldLibraries[kind] {
		j.toldLibraries[kind] = true
		j.tell(library{r.joins, r.number, ownMPI})
	}
}

// compareLibrary ends a job whose ranks would wait for each other for ever.
func (h *head) compareLibrary(m library) {
	first, known := h.joining.first[m.World]
	switch {
	case !known && h.joining.first == nil:
		h.joining.first = map[int]library{m.World: m}
	case !known:
		h.joining.first[m.World] = m
	case first.OwnMPI != m.OwnMPI:
		if first.OwnMPI {
			first, m = m, first
		}
		h.job.abandon(fmt.Errorf("rank %d runs on Dunlin and rank %d on an MPI of its own, which is linked in or out of the swap's reach. "+
			"The two cannot form one job. If that program is only a helper, unset %s for it", first.Rank, m.Rank, pmi.DescriptorVariable))
	}
}

// postLookout watches the host's first rank of each program, since the others are like it.
func (j *job) postLookout(r *rank) {
	if p := r.program; j.Size > 1 && !p.hasLookout && !p.alone() {
		p.hasLookout = true
		r.lookout = stray.Watch(r.started.pid, p.spec.Path, p.spec.Args, func(found stray.Finding) {
			j.post(func() { j.tell(j.describeUnjoined(r, found)) })
		})
	}
}

func (j *job) describeUnjoined(r *rank, found stray.Finding) unjoined {
	text := fmt.Sprintf("rank %d on %s has not joined the job: %s %s. ", r.number, j.host.Name, found.Program, found.Why)
	if found.Hopeless {
		text += "So each of its processes that calls MPI_Init is a job of one"
	} else {
		text += "If it has called MPI_Init, it has run as a job of one"
	}
	return unjoined{Text: fmt.Sprintf("%s. If that is meant, set %s=1 for mpiexec", text, settings.Alone.Name), Finding: found}
}

// reportUnjoined runs apart from the state's goroutine, because it may read the program's file.
func (j *job) reportUnjoined(ranks []*rank) {
	for _, r := range ranks {
		if r.lookout == nil {
			continue
		}
		select {
		case found, ok := <-r.lookout.Conclude():
			if ok {
				news := j.describeUnjoined(r, found)
				news.Final = true
				j.post(func() { j.tell(news) })
			}
		case <-limit.NewTimer(locateLimit).C:
		}
	}
}

func (h *head) noteUnjoined(m unjoined) {
	switch j := &h.joining; {
	case m.Final && (j.unjoined == nil || m.Certain() && !j.unjoined.Certain()):
		j.unjoined = &m
	case !m.Final && !j.warned:
		j.warned = true
		h.say(m.Text)
	}
}

// judgeUnjoined takes the job's exit status, and returns the one that allows for ranks that have run alone.
func (h *head) judgeUnjoined(status int) int {
	m := h.joining.unjoined
	if m == nil || !m.Hopeless && status != 0 {
		return status
	}
	if !h.joining.warned {
		h.say(m.Text)
	}
	if m.Certain() {
		return max(status, 1)
	}
	return status
}
