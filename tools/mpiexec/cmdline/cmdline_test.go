package cmdline

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpiexec/bind"
)

func TestSeveralPrograms(t *testing.T) {
	command, err := Parse(strings.Fields(
		"-genv A 1 -n 2 -env B=x=y -wdir /a one -n 9 --help : --np=3 -x C=3 -x D -env E -1 -l --bind-to core -grace .5 two : -- -three"))
	require.NoError(t, err)
	require.Equal(t, &Command{
		Programs: []Program{
			{Ranks: 2, Args: []string{"one", "-n", "9", "--help"}, Env: []string{"B=x=y"}, Dir: "/a"},
			{Ranks: 3, Args: []string{"two"}, Env: []string{"E=-1"}},
			{Ranks: 1, Args: []string{"-three"}},
		},
		Env: []string{"A=1", "C=3"}, Label: true, Bind: bind.Core, Grace: 500 * time.Millisecond,
	}, command)
	require.Equal(t, 6, command.Size())
}

func TestErrorsNameTheMistake(t *testing.T) {
	for line, want := range map[string]string{
		"":                          "no program to run",
		"-n 2":                      "no program to run",
		"a :":                       "no program after ':'",
		"-n":                        "-n needs a value",
		"-n 0 a":                    `-n "0": the number of ranks`,
		"-np ./a.out":               `-np "./a.out": the number of ranks`,
		"-n 1000000 a : -n 99999 b": "at most",
		"--frobnicate a":            "unknown option --frobnicate",
		"- a":                       "unknown option -",
		"-l=yes a":                  "takes no value",
		"-env A":                    "needs a value",
		"-genv =1 a":                "name of a variable",
		"-x -n 2 a":                 "name of a variable",
		"-bind-to desk a":           "expected auto, none",
		"-grace NaN a":              "number of seconds",
	} {
		_, err := Parse(strings.Fields(line))
		assert.ErrorContains(t, err, want, line)
	}
}

func TestHelpNeedsNoProgram(t *testing.T) {
	command, err := Parse([]string{"--help"})
	require.NoError(t, err)
	require.True(t, command.Help)
	require.Contains(t, Help(), "-n, -np COUNT")
}
