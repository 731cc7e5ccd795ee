package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"dunlin/core/diag"
	"dunlin/fabric/sys/procfs"
	"dunlin/tools/mpiexec/status"
)

// showStatus implements `dunlin status [--json] [PID]`.
func showStatus(operands []string) int {
	asJSON, pid := false, 0
	for _, operand := range operands {
		number, err := strconv.Atoi(operand)
		switch {
		case operand == "--json":
			asJSON = true
		case operand == "--help", operand == "-h":
			return run([]string{operand})
		case err != nil || number <= 0 || pid != 0:
			return misuse("status takes --json and the process id of one mpiexec or rank, not %q", operand)
		default:
			pid = number
		}
	}
	jobs := findJobs(pid)
	if asJSON {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		out.SetEscapeHTML(false)
		_ = out.Encode(map[string][]diag.Job{"jobs": jobs}) // there is nowhere to say that stdout is closed
	} else {
		var parts []string
		for _, job := range jobs {
			parts = append(parts, job.Heading()+"\n"+job.Table())
		}
		fmt.Print(strings.Join(parts, "\n"))
	}
	switch {
	case len(jobs) > 0:
		return statusGood
	case pid != 0:
		return fail(statusBad, "process %d is not the mpiexec or a rank of a job of yours on this host", pid)
	}
	return fail(statusBad, "no job of yours is running on this host. Ask on the host of its mpiexec, or of one of its ranks")
}

// findJobs returns the user's jobs, or the one that a process belongs to.
func findJobs(pid int) []diag.Job {
	launchers := status.Launchers()
	if i := slices.IndexFunc(launchers, func(l status.Launcher) bool { return l.PID == pid }); i >= 0 {
		launchers = launchers[i : i+1]
	}
	// This comes first, so that a job which starts meanwhile is not taken for one without an mpiexec.
	local := findLocalRanks()
	jobs := askAll(launchers)
	host, _ := os.Hostname()
	for _, job := range jobs {
		for _, r := range job.Ranks {
			// Not by host, which may go by any name.
			local = slices.DeleteFunc(local, func(l localRank) bool { return l.pid == r.PID && l.number == r.Rank })
		}
	}
	for len(local) > 0 {
		var job diag.Job
		job, local = nextLocalJob(local, host)
		jobs = append(jobs, job)
	}
	return slices.DeleteFunc(jobs, func(job diag.Job) bool {
		return pid != 0 && job.PID != pid && !slices.ContainsFunc(job.Ranks, func(r diag.Rank) bool { return r.PID == pid })
	})
}

func askAll(launchers []status.Launcher) []diag.Job {
	jobs := make([]diag.Job, len(launchers))
	var asking sync.WaitGroup
	for i, l := range launchers {
		asking.Go(func() {
			job, err := l.Ask()
			if err == nil {
				jobs[i] = job
			} else if !errors.Is(err, status.ErrGone) {
				fail(statusBad, "%v", err)
			}
		})
	}
	asking.Wait()
	return slices.DeleteFunc(jobs, func(job diag.Job) bool { return job.PID == 0 })
}

// A localRank is a process of this user's on this host that has a diagnosis page.
type localRank struct {
	pid, number int
	job         string
	page        *diag.Reader
}

func findLocalRanks() (ranks []localRank) {
	ownHost := procfs.Namespace("uts")
	for p := range procfs.All {
		pid := p.ID
		if info, err := os.Stat(p.Path("")); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		if itsHost, _ := os.Readlink(p.Path("ns/uts")); itsHost != ownHost {
			continue
		}
		page, err := diag.Open(pid)
		if err != nil {
			continue
		}
		h, err := page.Header()
		// A forked child has the file too. The last of NSpid is what a process takes for its own pid.
		if err != nil || !strings.HasSuffix("\t"+p.Status("NSpid"), fmt.Sprint("\t", h.PID)) {
			page.Close()
			continue
		}
		r := localRank{pid: pid, number: max(int(h.Rank), 0), job: fmt.Sprint("job ", h.Job), page: page}
		if h.Rank < 0 {
			r.job = fmt.Sprint("alone ", pid)
		} else if h.Job == 0 { // it is still in MPI_Init
			r.job = "children of " + p.Status("PPid")
		}
		ranks = append(ranks, r)
	}
	return ranks
}

// nextLocalJob reads the status of the first rank's job from the pages, and returns the ranks of other jobs.
func nextLocalJob(all []localRank, host string) (job diag.Job, rest []localRank) {
	var pages []*diag.Reader
	for _, r := range all {
		if r.job == all[0].job {
			job.Ranks, pages = append(job.Ranks, diag.Rank{Rank: r.number, Host: host, PID: r.pid}), append(pages, r.page)
		} else {
			rest = append(rest, r)
		}
	}
	job.Command = cmp.Or(strings.TrimRight(strings.Join(procfs.Of(all[0].pid).Command(), " "), " "), "a program")
	diag.Survey(job.Ranks, pages)
	job.Arrange()
	return job, rest
}
