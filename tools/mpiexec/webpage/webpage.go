// Package webpage makes the page of mpiexec --profile. It has no script, and needs no other file.
package webpage

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"dunlin/core/deadlock"
	"dunlin/core/profile"
	"dunlin/tools/mpiexec/cmdline"
)

// A Job is what mpiexec knows at the end.
type Job struct {
	Programs []cmdline.Program
	Ranks    int
	Runs     int // how many MPI programs each rank has run in turn
	Status   int
	Reports  []*profile.Report
}

// A Page is a profile, summed up.
type Page struct {
	Job
	Gaps string // what is missing, or ""

	Command      string
	Hosts        int
	Longest      time.Duration // of any rank
	All, InMPI   time.Duration // of all ranks together
	Calls, Sites []*Row
	Balance      balance
	Traffic      traffic

	ranks []rank
}

type rank struct {
	host           string
	elapsed, inMPI time.Duration
	reports, final int
}

// outside is 0 where threads have been in MPI side by side for longer than the rank ran.
func (r *rank) outside() time.Duration { return max(r.elapsed-r.inMPI, 0) }

// A Row sums up some calls.
type Row struct {
	Name, Site  string
	Count       uint64
	Time        time.Duration
	Least, Most extreme // among the ranks that made any

	byRank map[int]time.Duration
}

type extreme struct {
	Rank int
	Time time.Duration
}

// Ranks returns how many made such a call.
func (r *Row) Ranks() int { return len(r.byRank) }

// Each returns the mean time of a call.
func (r *Row) Each() time.Duration { return r.Time / time.Duration(max(r.Count, 1)) }

// Mean returns the mean time of a rank.
func (r *Row) Mean() time.Duration { return r.Time / time.Duration(r.Ranks()) }

type rows map[[2]string]*Row

func (all rows) add(name, site string, rank int, count uint64, took time.Duration) {
	row := all[[2]string{name, site}]
	if row == nil {
		row = &Row{Name: name, Site: site, byRank: map[int]time.Duration{}}
		all[[2]string{name, site}] = row
	}
	row.Count, row.Time = row.Count+count, row.Time+took
	row.byRank[rank] += took
}

// sorted returns the costliest rows, and then one for all the rest.
func (all rows) sorted(most int) []*Row {
	list := slices.SortedFunc(maps.Values(all), func(a, b *Row) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Site, b.Site))
	})
	if len(list) > most+1 {
		rest := &Row{Name: fmt.Sprint(len(list)-most, " others"), byRank: map[int]time.Duration{}}
		for _, row := range list[most:] {
			rest.Count, rest.Time = rest.Count+row.Count, rest.Time+row.Time
			for rank, took := range row.byRank {
				rest.byRank[rank] += took
			}
		}
		list = append(list[:most], rest)
	}
	for _, row := range list {
		ranks := slices.Sorted(maps.Keys(row.byRank))
		byTime := func(a, b int) int { return cmp.Compare(row.byRank[a], row.byRank[b]) }
		least, most := slices.MinFunc(ranks, byTime), slices.MaxFunc(ranks, byTime)
		row.Least, row.Most = extreme{least, row.byRank[least]}, extreme{most, row.byRank[most]}
	}
	return list
}

// New sums a job up.
func New(job Job) *Page {
	const mostCalls, mostSites = 20, 50
	p := &Page{Job: job, ranks: make([]rank, job.Ranks)}
	calls, sites, hosts := rows{}, rows{}, map[string]bool{}
	for _, report := range job.Reports {
		r := &p.ranks[report.Rank]
		r.host, r.elapsed, r.reports, hosts[report.Host] = report.Host, r.elapsed+report.Elapsed, r.reports+1, true
		if report.State == profile.Finalized {
			r.final++
		}
		for _, c := range report.Calls {
			calls.add(c.Name, "", report.Rank, c.Count, c.Time)
			sites.add(c.Name, c.Site, report.Rank, c.Count, c.Time)
			r.inMPI, p.InMPI = r.inMPI+c.Time, p.InMPI+c.Time
		}
		p.Longest, p.All = max(p.Longest, r.elapsed), p.All+report.Elapsed
	}
	p.Command, p.Hosts, p.Gaps = cmdline.Describe(job.Programs), len(hosts), p.gaps()
	p.Calls, p.Sites, p.Balance, p.Traffic = calls.sorted(mostCalls), sites.sorted(mostSites), p.balance(), p.traffic()
	return p
}

func (p *Page) gaps() string {
	var silent, unfinished []deadlock.Rank
	for number, r := range p.ranks {
		if r.reports == 0 {
			silent = append(silent, deadlock.Rank(number))
		} else if r.final < p.Runs {
			unfinished = append(unfinished, deadlock.Rank(number))
		}
	}
	var gaps []string
	if len(silent) > 0 {
		gaps = append(gaps, fmt.Sprintf("it has nothing from %v", deadlock.RanksOf(silent...)))
	}
	if len(unfinished) > 0 {
		gaps = append(gaps, fmt.Sprintf("%v did not finish MPI_Finalize, and only calls up to the last report count", deadlock.RanksOf(unfinished...)))
	}
	return strings.Join(gaps, "; ")
}

//go:embed page.html
var layout string

// Write writes the page as HTML.
func (p *Page) Write(out io.Writer) error {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"time": duration, "count": count, "size": size, "percent": percent,
	}).Parse(layout)).Execute(out, p)
}
