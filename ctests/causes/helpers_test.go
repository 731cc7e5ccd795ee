// Package causes tests what a job says when a rank ends too early, and what it says while it runs.
package causes

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

// shell runs a script with $c and $f for the programs, $dir for an empty folder, and Dunlin's commands on PATH.
func shell(t *testing.T, script string) (c mpitest.Command, dir string) {
	dir = t.TempDir()
	const prelude = `PATH=$bin:$PATH; ulimit -Sc 0; ulimit -Ss 8192; await() { until eval "$1"; do sleep 0.1; done; }` + "\n"
	return mpitest.Command{Args: []string{"bash", "-c", prelude + script}, Env: []string{
		"bin=" + mpitest.BuildPath("bin"), "dir=" + dir,
		"c=" + mpitest.Compile(t, dunlin, "programs/end.c", "-pthread"),
		"f=" + mpitest.Compile(t, dunlin, "programs/end.f90", "-fstack-arrays", "-fno-inline"),
		"PLUGIN=" + mpitest.Compile(t, dunlin, "programs/plugin.c", "-shared", "-fPIC"),
	}}, dir
}

// An ending is a command, its exit status, and patterns that its output must have. In those, [name] stands for the
// line of a program that is so marked.
type ending struct {
	command string
	status  int
	want    []string
}

func ends(command string, status int, want ...string) ending { return ending{command, status, want} }

// runAll runs the commands side by side, since they mostly wait, and returns their outputs.
func runAll(t *testing.T, hosts mpitest.Hosts, setup string, endings []ending) (outputs []string) {
	script := setup + "\n"
	for i, e := range endings {
		script += fmt.Sprintf("{ %s; echo $? >$dir/status.%d; } >$dir/output.%[2]d 2>&1 </dev/null &\n", e.command, i)
	}
	c, dir := shell(t, script+"wait")
	if hosts.Count > 0 {
		c = hosts.Command(c)
	}
	mpitest.Run(t, c).RequireSuccess(t)
	for i, e := range endings {
		output := mpitest.ReadFile(t, dir, fmt.Sprint("output.", i))
		outputs = append(outputs, output)
		t.Run(e.command, func(t *testing.T) {
			require.Equal(t, strconv.Itoa(e.status)+"\n", mpitest.ReadFile(t, dir, fmt.Sprint("status.", i)), output)
			for _, pattern := range e.want {
				require.Regexp(t, withLines(t, pattern, strings.Contains(e.command, "$f")), output)
			}
		})
	}
	return outputs
}

var mark = regexp.MustCompile(`\[[a-z]+\]`)

func withLines(t *testing.T, pattern string, fortran bool) string {
	return mark.ReplaceAllStringFunc(pattern, func(name string) string {
		source := "end.c"
		if fortran {
			source = "end.f90"
		} else if name == "[plugin]" {
			source = "plugin.c"
		}
		return fmt.Sprintf(`%s:%d\b`, source, mpitest.MarkedLine(t, "programs/"+source, name))
	})
}
