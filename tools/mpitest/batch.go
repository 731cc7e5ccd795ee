package mpitest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A BatchJob is a job whose programs are compiled, and the check of its result. The two are apart so that
// the job can run where no test can, such as in a guest.
type BatchJob struct {
	Name  string
	Job   Command // it needs an empty working directory
	Check func(t *testing.T, result Result, dir string)
}

// RunBatch runs the jobs one after the other from one shell script, and then checks each as a subtest.
// through turns the script's command into the one to run, and may be nil. The script writes only in that
// command's Dir. A job's Timeout holds for it alone.
func RunBatch(t *testing.T, jobs []BatchJob, through func(Command) Command) {
	script := Command{Args: []string{"bash", "jobs"}, Dir: t.TempDir(), Timeout: DefaultTimeout}
	var lines strings.Builder
	for i, b := range jobs {
		limit := cmp.Or(b.Job.Timeout, DefaultTimeout)
		script.Timeout += limit
		words := slices.Concat([]string{"timeout", "-k", "5", fmt.Sprint(limit.Seconds()), "env"}, b.Job.Env, b.Job.Args)
		for i, word := range words {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		fmt.Fprintf(&lines, "SECONDS=0; mkdir %d; (cd %[1]d && %s) >%[1]d.out 2>%[1]d.err </dev/null; echo $? $SECONDS >%[1]d.status\n", i, strings.Join(words, " "))
	}
	dir := script.Dir
	require.NoError(t, os.WriteFile(filepath.Join(dir, "jobs"), []byte(lines.String()), 0o644))
	if through != nil {
		script = through(script)
	}
	Run(t, script).RequireSuccess(t)

	for i, b := range jobs {
		t.Run(b.Name, func(t *testing.T) {
			stem := filepath.Join(dir, strconv.Itoa(i))
			read := func(suffix string) string {
				text, err := os.ReadFile(stem + suffix)
				require.NoError(t, err)
				return string(text)
			}
			result := Result{Args: b.Job.Args, Stdout: read(".out"), Stderr: read(".err")}
			_, err := fmt.Sscan(read(".status"), &result.Status, &result.Elapsed)
			require.NoError(t, err)
			result.Elapsed *= time.Second
			t.Log("it took", result.Elapsed)
			b.Check(t, result, stem)
		})
	}
}
