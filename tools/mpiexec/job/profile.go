package job

import (
	"bufio"
	"cmp"
	"fmt"
	"os"

	"dunlin/core/profile"
	"dunlin/tools/mpiexec/pmiserver"
	"dunlin/tools/mpiexec/webpage"
)

// createProfile refuses a path that cannot be written before the job has run for nothing.
func (h *head) createProfile(path string) (err error) {
	if path == "" {
		return nil
	}
	if h.profile, err = os.Create(path); err != nil {
		return fmt.Errorf("cannot write the profile: %w", err)
	}
	return nil
}

// writeProfile takes the job's exit status, and returns mpiexec's.
func (h *head) writeProfile(status int) int {
	if h.profile == nil {
		return status
	}
	s, worlds := h.s, h.s.ranks.Worlds()
	run := webpage.Job{Programs: s.job.Command.Programs, Ranks: s.job.Size, Status: status, Runs: max(worlds, 1)}
	for world := 0; world < worlds; world++ {
		get := func(key string) (value string) {
			s.store.Get(pmiserver.Key{World: world, Name: key}, func(found string, _ bool) { value = found })
			return value
		}
		for rank := range s.job.Size {
			if r, err := profile.Collect(rank, s.job.Size, get); err == nil { // the page names the others
				run.Reports = append(run.Reports, r)
			}
		}
	}
	page, out := webpage.New(run), bufio.NewWriter(h.profile)
	if err := cmp.Or(page.Write(out), out.Flush(), h.profile.Close()); err != nil {
		h.output.Report(fmt.Sprintf("cannot write the profile: %v", err))
		return max(status, 1)
	}
	if page.Gaps != "" {
		h.output.Report(fmt.Sprintf("the profile in %s is incomplete: %s", h.profile.Name(), page.Gaps))
	}
	return status
}
