package checks

import (
	"html"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// rowsOf returns a page's text, with a bar before each cell of a table.
func rowsOf(t *testing.T, path string) string {
	page := mpitest.ReadFile(t, path)
	text := strings.NewReplacer("<td", "|<td", "\u00a0", " ").Replace(page)
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(text, ""))
}

// siteRow is the pattern of a row in the table of call sites.
func (p program) siteRow(t *testing.T, call, mark, calls, ranks string) string {
	return `\|` + call + `\|` + strings.TrimPrefix(p.pattern(t, mark), "at ") + `(\|[^|]*){3}\|` + calls + `\|[^|]*\|` + ranks + `\|`
}

// Ranks 0 and 1 share a host, so shared memory carries their messages, and TCP those of ranks 1 and 2.
func TestProfileCountsCallsAndBytes(t *testing.T) {
	t.Parallel()
	const markup = `<b onclick="x">&amp;`
	path := filepath.Join(t.TempDir(), "page.html")
	job := dunlin.Job(3, "-hosts", "host1:2,host2:1", "--profile", path, inC.path(t), "relay", markup)
	require.Empty(t, requireFinished(t, twoHosts.Run(t, job).Result))
	rows := rowsOf(t, path)
	require.Contains(t, rows, "relay "+markup)
	require.Contains(t, rows, "3 ranks, on 2 hosts")
	require.Regexp(t, inC.siteRow(t, "MPI_Send", "@relay@", "2,000", "2"), rows)
	require.Regexp(t, inC.siteRow(t, "MPI_Finalize", "@finalize last@", "3", "3"), rows)
	require.Regexp(t, `\|0\|1\|500 KiB\|1,0\d\d\n`, rows)
	require.Regexp(t, `\|1\|2\|500 KiB\|1,0\d\d\n`, rows)
	require.NotContains(t, rows, "incomplete")
}

func TestProfileOfAFortranJobThatFails(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "page")
	result := mpitest.Run(t, dunlin.Job(2, "--profile="+path, inFortran.path(t), "op"))
	require.Equal(t, 1, result.Status, result)
	require.Contains(t, result.Stderr, "is incomplete: ")
	rows := rowsOf(t, path)
	require.Contains(t, rows, "The job failed, with exit status 1")
	require.Regexp(t, inFortran.siteRow(t, "MPI_Allreduce", "@warm-up@", "[36]", "[12]"), rows)
}

func TestProfileIsOffUnlessAskedFor(t *testing.T) {
	t.Parallel()
	result := mpitest.Run(t, dunlin.Job(1, "env").WithEnv("DUNLIN_PROFILING=1"))
	require.NotContains(t, result.RequireSuccess(t).Stdout, "DUNLIN_PROFILING")
}

func TestProfileThatCannotBeWrittenStopsTheJobFirst(t *testing.T) {
	t.Parallel()
	result := mpitest.Run(t, dunlin.Job(1, "--profile", filepath.Join(t.TempDir(), "missing", "page.html"), "echo", "ran"))
	require.NotZero(t, result.Status)
	require.Empty(t, result.Stdout)
	require.Contains(t, result.Stderr, "cannot write the profile: ")
}
