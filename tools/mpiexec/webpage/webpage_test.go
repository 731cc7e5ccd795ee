package webpage

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/core/profile"
	"dunlin/tools/mpiexec/cmdline"
)

// ring is a job whose last rank computes for longest. Every name in it is the given one.
func ring(ranks int, name string) Job {
	job := Job{Programs: []cmdline.Program{{Args: []string{name}}}, Ranks: ranks, Runs: 1}
	for rank := range ranks {
		job.Reports = append(job.Reports, &profile.Report{
			Rank: rank, Host: name, State: profile.Finalized, Elapsed: 10 * time.Second,
			Calls: []profile.Call{{Name: name, Site: fmt.Sprint(name, rank), Count: 10, Time: time.Duration(ranks-rank) * 8 * time.Second / time.Duration(ranks)}},
			Sent:  []profile.Flow{{To: (rank + 1) % ranks, Tally: profile.Tally{Messages: 10, Bytes: 1024 * uint64(rank+1)}}},
		})
	}
	return job
}

func render(t *testing.T, job Job) string {
	var page strings.Builder
	require.NoError(t, New(job).Write(&page))
	require.NotRegexp(t, `ZgotmplZ|NaN|%!`, page.String())
	return page.String()
}

func TestNamesStayText(t *testing.T) {
	tags := regexp.MustCompile(`<[^\s>]*`)
	plain, marked := render(t, ring(4, "solver")), render(t, ring(4, `"></title><b class='x'>&`))
	require.Equal(t, tags.FindAllString(plain, -1), tags.FindAllString(marked, -1))
	require.Equal(t, strings.Count(plain, `"`), strings.Count(marked, `"`))
	require.Equal(t, strings.Count(plain, "solver"), strings.Count(marked, "&lt;b class="))
}

func TestPageNeedsNoOtherFile(t *testing.T) {
	page := render(t, ring(4, "solver"))
	require.NotRegexp(t, `<script|<link|href=|url\(|@import`, page)
	require.Equal(t, []string{`src="data:image/png`}, regexp.MustCompile(`src="[^;"]*`).FindAllString(page, -1))
}

func TestLargeJobsMakeSmallPages(t *testing.T) {
	for _, ranks := range []int{256, 4001} {
		page := render(t, ring(ranks, "solver"))
		require.Less(t, len(page), 200<<10)
		require.Contains(t, page, fmt.Sprintf("rank %d spends the most time", ranks-1))
		require.Contains(t, page, fmt.Sprintf("<code>%d others</code>", ranks-50))
		require.Contains(t, page, fmt.Sprintf("<tr><td>%d</td><td>0</td>", ranks-1))
	}
}

func TestGapsAreNamed(t *testing.T) {
	job := ring(4, "solver")
	job.Reports[0].State, job.Reports = profile.Running, job.Reports[:2]
	require.Contains(t, render(t, job), "it has nothing from ranks 2-3; rank 0 did not finish MPI_Finalize")
	job.Reports = nil
	require.Contains(t, render(t, job), "No rank has reported")
}
