package cmdline

import (
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/relay"
	"dunlin/tools/mpiexec/remote"
)

func init() { hosts.Lookup = func(string) []netip.Addr { return nil } }

type env map[string]string

func (e env) get(name string) string { return e[name] }

// parse takes the NAME=value words at the start of a line for the environment, as a shell does.
func parse(line string) (*Command, env, error) {
	variables, words := env{}, strings.Fields(line)
	for len(words) > 0 && words[0][0] != '-' && strings.Contains(words[0], "=") {
		name, value, _ := strings.Cut(words[0], "=")
		variables[name], words = value, words[1:]
	}
	command, err := Parse(words, variables.get)
	return command, variables, err
}

func mustParse(t *testing.T, line string) *Command {
	command, _, err := parse(line)
	require.NoError(t, err, line)
	return command
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func TestSeveralPrograms(t *testing.T) {
	require.Equal(t, &Command{
		Programs: []Program{
			{Ranks: 2, Args: []string{"one", "-n", "9", "--help"}, Env: Environment{Set: []string{"B=x=y"}}, Dir: "/a"},
			{Ranks: 3, Args: []string{"two"}, Env: Environment{Set: []string{"E=-1"}}},
			{Args: []string{"-three"}},
		},
		Env:    Environment{Set: []string{"A=1", "C=3"}, Kept: []string{"D"}},
		Format: relay.Format{Prefix: "[%r] "}, Bind: bind.Options{Policy: bind.Core}, Grace: 500 * time.Millisecond,
		Stdin: Readers{Ranks: []int{0}}, Launch: remote.Options{DeadAfter: 30 * time.Second},
	}, mustParse(t,
		"-genv A 1 -n 2 -env B=x=y -wdir /a one -n 9 --help : --np=3 -x C=3 -x D -env E -1 -l --bind-to core -grace .5 two : -- -three"))
}

func TestErrorsNameTheMistake(t *testing.T) {
	for line, want := range map[string]string{
		"":                               "no program to run",
		"-n 2":                           "no program to run",
		"a :":                            "no program after ':'",
		"-n":                             "-n needs a value",
		"-n 0 a":                         `-n "0": the number of ranks`,
		"-np ./a.out":                    `-np "./a.out": the number of ranks`,
		"-n 1000000 a : -n 99999 b":      "at most",
		"--frobnicate a":                 "unknown option --frobnicate$",
		"--oversubscibe a":               "did you mean --oversubscribe?",
		"--bind_to core a":               "did you mean --bind-to?",
		"--allow-run a":                  "did you mean --allow-run-as-root?",
		"-np4 a":                         "did you mean -np 4?",
		"- a":                            "unknown option -",
		"-l=yes a":                       "takes no value",
		"-env A":                         "needs a value",
		"--mca btl":                      "needs a value",
		"-genv =1 a":                     "name of a variable",
		"-x -n 2 a":                      "name of a variable",
		"-bind-to desk a":                "expected auto, none",
		"-bind-to core:tightly a":        `unknown qualifier "tightly"`,
		"--map-by ppr:2 a":               "expected ppr:COUNT:UNIT",
		"--map-by rankfile:file=r a":     "no such file",
		"--map-by dist a":                "expected slot, node",
		"--map-by node:2 a":              `unknown qualifier "2"`,
		"--rank-by core:x a":             `unknown qualifier "x"`,
		"-ppn 2 --map-by ppr:1:core a":   "leave one out",
		"-grace NaN a":                   "number of seconds",
		"--output-filename log a":        "not supported: use -outfile-pattern",
		"--output file=log a":            "use -outfile-pattern",
		"--preload-binary a":             "copies no files",
		"-launcher manual a":             "expected ssh",
		"-hosts -oProxyCommand=x a":      "is not a host name",
		"-f /no/such/file a":             "no such file",
		"-N 1 a : -N 2 b":                "whole job",
		"-n 2 -stdin 2 a":                "no rank 2",
		"-H me@a,you@A x":                "two users",
		"SLURM_HET_SIZE=2 a":             "heterogeneous",
		"-nolocal a":                     "no host is left",
		"-H a:1 -n 2 -nooversubscribe x": "2 ranks do not fit in 1 slots",
		"MPIEXEC_TIMEOUT=soon a":         `MPIEXEC_TIMEOUT="soon"`,
		"DUNLIN_DEAD_HOST_S=-1 a":        "DUNLIN_DEAD_HOST_S",
		"SLURM_JOB_NODELIST=n[1- a":      "SLURM_JOB_NODELIST",
	} {
		command, variables, err := parse(line)
		if err == nil {
			_, err = command.Layout(variables.get)
		}
		if assert.Error(t, err, line) {
			assert.Contains(t, err.Error()+"$", want, line)
		}
	}
}

func TestPlacement(t *testing.T) {
	file := write(t, "a:2\nb slots=1\nc max_slots=3\n")
	for line, want := range map[string]string{
		"-hosts a,b x":                                 "a 0, b 1",
		"-hosts a,b -n 5 x":                            "a 0-2, b 3-4",
		"-hosts a,b,c -n 1 x":                          "a 0",
		"-hosts a,b,a,b x":                             "a 0,2, b 1,3",
		"-hosts a,b -ppn 2 x":                          "a 0-1, b 2-3",
		"-hosts a,a,b,b -perhost 3 -n 7 x":             "a 0-2,6, b 3-5",
		"-H a:2 -H me@b:1 -c 6 --oversubscribe x":      "a 0-1,3-4, me@b 2,5",
		"-H a,b -N 2 --rank-by node x":                 "a 0,2, b 1,3",
		"-H a:3,b:1 --map-by node x":                   "a 0,2-3, b 1",
		"-H a:4,b:4 -n 4 -rr --rank-by slot x":         "a 0-1, b 2-3",
		"-H a,b --map-by ppr:2:node:PE=2 x":            "a 0-1, b 2-3",
		"-H a,localhost,b -nolocal x":                  "a 0, b 1",
		"-H localhost,127.0.0.1,a x":                   "localhost 0-1, a 2",
		"-H a,b -n 2 x : -n 2 y":                       "a 0-1, b 2-3",
		"-n 2 -host b x : -host a:3 y : -host b z":     "b 0-1,5, a 2-4",
		"-f " + file + " x":                            "a 0-1, b 2, c 3-5",
		"-machinefile " + file + " -n 10 x":            "a 0-1,6-7,9, b 2,8, c 3-5",
		"--hostfile " + file + " -H a x":               "a 0-1",
		"-f " + file + " -H A.example.org x":           "a 0-1",
		"-f " + file + " -H a,a,a x":                   "a 0-2",
		"-hosts a,A.example.org,b -ppn 2 x":            "a 0-1, b 2-3",
		"-hosts a,me@a x":                              "me@a 0-1",
		"SLURM_HET_SIZE=2 -host a x : -host b y":       "a 0, b 1",
		"HYDRA_HOST_FILE=" + file + " -n 3 x":          "a 0-1, b 2",
		"HYDRA_HOST_FILE=" + file + " -hosts d x":      "d 0",
		"I_MPI_PERHOST=2 -hosts a,b x":                 "a 0-1, b 2-3",
		"I_MPI_PERHOST=2 -hosts a,b -ppn 1 x":          "a 0, b 1",
		"PBS_NODEFILE=" + write(t, "a\na\nb\n") + " x": "a 0-1, b 2",

		"SLURM_JOB_NODELIST=n[09-10],m SLURM_TASKS_PER_NODE=2(x2),1 x":     "n09 0-1, n10 2-3, m 4",
		"SLURM_JOB_NODELIST=n[1-2] SLURM_TASKS_PER_NODE=8(x2) -ppn 1 x":    "n1 0, n2 1",
		"SLURM_JOB_NODELIST=n[1-2] SLURM_TASKS_PER_NODE=8(x2) -hosts n2 x": "n2 0",
	} {
		command, variables, err := parse(line)
		require.NoError(t, err, line)
		layout, err := command.Layout(variables.get)
		require.NoError(t, err, line)
		assert.Equal(t, want+", ", strings.NewReplacer(": ranks", "", "\n", ", ").Replace(layout.String()), line)
	}
}

func TestHostFilesBindingGetsAWarning(t *testing.T) {
	command, _, err := parse("-f " + write(t, "a:2 binding=user:0,1\nb:2 binding=rr\n") + " x")
	require.NoError(t, err)
	require.Len(t, command.Warnings, 1)
	require.Contains(t, command.Warnings[0], "ignoring binding=")
}

func TestBinding(t *testing.T) {
	for line, want := range map[string]bind.Options{
		"--bind-to core:overload-allowed":               {Policy: bind.Core, Overload: bind.AllowOverload},
		"-bind-to core:2":                               {Policy: bind.Core, Width: 2},
		"-bind-to user:0+2,1":                           {Listed: [][]int{{0, 2}, {1}}},
		"--map-by slot:PE=4":                            {Policy: bind.Core, Width: 4},
		"--map-by :OVERSUBSCRIBE --report-bindings":     {Report: true},
		"--use-hwthread-cpus --cpus-per-rank 2":         {Policy: bind.HardwareThread, Width: 2},
		"--map-by socket --bind-to core":                {Policy: bind.Core, Spread: bind.Socket, Cyclic: true},
		"--map-by package --rank-by core":               {Spread: bind.Socket},
		"--map-by ppr:2:numa":                           {Spread: bind.NUMA, PerUnit: 2},
		"--cpu-set 0-1,4 --bind-to none":                {Policy: bind.None, Only: []int{0, 1, 4}},
		"--mca hwloc_base_binding_policy none":          {Policy: bind.None},
		"I_MPI_PIN=off I_MPI_PIN_DOMAIN=core":           {Policy: bind.None},
		"OMP_NUM_THREADS=4 -genv I_MPI_PIN_DOMAIN omp":  {Policy: bind.HardwareThread, Width: 4},
		"I_MPI_PIN_PROCESSOR_LIST=3,0-1":                {Listed: [][]int{{3}, {0}, {1}}, ListedBy: "I_MPI_PIN_PROCESSOR_LIST"},
		"--map-by core --bind-to hwthread":              {Policy: bind.HardwareThread, Spread: bind.Core, Cyclic: true},
		"-bind-to core -map-by core:2":                  {Policy: bind.Core, Spread: bind.Core, Step: 2, Cyclic: true},
		"--rank-by socket":                              {Spread: bind.Socket, Cyclic: true},
		"--cpu-list 3,1 --bind-to cpu-list:ordered":     {Policy: bind.None, Only: []int{3, 1}, Listed: [][]int{{3}, {1}}},
		"I_MPI_PIN_DOMAIN=[0x5,A]":                      {Listed: [][]int{{0, 2}, {1, 3}}, ListedBy: "I_MPI_PIN_DOMAIN"},
		"I_MPI_PIN_DOMAIN=2:platform":                   {Policy: bind.HardwareThread, Width: 2, ByNumber: true},
		"I_MPI_PIN_DOMAIN=core -rr":                     {Policy: bind.Core},
		"I_MPI_PIN_DOMAIN=auto I_MPI_PIN_ORDER=scatter": {Forced: true, Spread: bind.Socket, Cyclic: true},
		"-env I_MPI_PIN_PROCESSOR_EXCLUDE_LIST 0-1":     {Excluded: []int{0, 1}},
		"PRTE_MCA_hwloc_default_binding_policy=numa":    {Policy: bind.NUMA},
		"--mca rmaps_base_cpus_per_proc 2":              {Policy: bind.Core, Width: 2},
		"I_MPI_PIN_DOMAIN=socket -bind-to hwthread":     {Policy: bind.HardwareThread},
	} {
		assert.Equal(t, want, mustParse(t, line+" x").Bind, line)
	}
}

func TestEnvironment(t *testing.T) {
	inherited := strings.Fields("A=1 AB=2 C=3 PATH=p")
	for line, want := range map[string]string{
		"-genvall -envall":                     "A=1 AB=2 C=3 PATH=p",
		"-genvnone -x C -genv D 4":             "C=3 PATH=p D=4",
		"-genvlist A -envlist C":               "A=1 C=3 PATH=p",
		"-genvnone -envall":                    "A=1 AB=2 C=3 PATH=p",
		"--unset-env A*":                       "C=3 PATH=p",
		"-envnone -mca btl_tcp_if_exclude a,b": "PATH=p OMPI_MCA_btl_tcp_if_exclude=a,b DUNLIN_TCP_INTERFACES=^a,^b",
	} {
		command := mustParse(t, line+" x")
		assert.Equal(t, want, strings.Join(command.Environment(command.Programs[0], inherited), " "), line)
	}
}

func TestConfigFile(t *testing.T) {
	path := write(t, "\ufeff# a job\r\n-genv A 'a b'\r\n\r\n-n 2 one \"x y\" # master\r\n-np 3 \\\r\n two : three")
	require.Equal(t, mustParse(t, "-l x").Format, mustParse(t, "--app "+path+" -l").Format)
	command := mustParse(t, "-configfile "+path)
	require.Equal(t, []string{"A=a b"}, command.Env.Set)
	require.Equal(t, []Program{
		{Ranks: 2, Args: []string{"one", "x y"}}, {Ranks: 3, Args: []string{"two"}}, {Args: []string{"three"}},
	}, command.Programs)

	require.Len(t, mustParse(t, "-configfile "+write(t, "one :\n: two\nthree :")).Programs, 3)

	path = write(t, "one\n-n two\n")
	_, _, err := parse("-configfile " + path)
	require.ErrorContains(t, err, path+":2: -n")
}

func TestHelpNeedsNoProgram(t *testing.T) {
	require.True(t, mustParse(t, "--help").Help)
	require.Contains(t, Help(), "-n, -np COUNT")
}

func TestEveryNameIsUniqueAndDocumented(t *testing.T) {
	var manual []byte
	for _, page := range []string{"mpiexec", "migrating"} {
		text, err := os.ReadFile("../../../docs/" + page + ".md")
		require.NoError(t, err)
		manual = append(manual, text...)
	}
	var names []string
	for f := range allFlags {
		names = append(names, f.names...)
	}
	for _, refused := range refusedFlags {
		names = append(names, strings.Fields(refused.names)...)
	}
	for _, v := range slices.Concat(launchVariables(), placementVariables()) {
		names = append(names, strings.Fields(strings.ReplaceAll(v.names, "OMPI_MCA_", ""))...)
	}
	seen := map[string]bool{}
	for _, name := range names {
		assert.False(t, seen[name], "%s is there twice", name)
		assert.True(t, regexp.MustCompile("`-{0,2}"+name+"[` =]").Match(manual), "%s is not in the manual", name)
		seen[name] = true
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-H a:2,b --map-by ppr:2:socket:PE=2 -bind-to user:0+1 -n 3 x : -env A=1 -stdin 0-1 y")
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "/") {
			return // it could name a device or a pipe
		}
		if command, variables, err := parse(line); err == nil && !command.Help && !command.Version {
			if layout, err := command.Layout(variables.get); err == nil {
				require.GreaterOrEqual(t, layout.Size, len(command.Programs))
			}
		}
	})
}
