package cmdline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/boot/pmi"
	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/place"
)

// askCluster answers for hosts a, b and c, which have 1, 2 and 2 sockets of 4 cores of 2 threads.
func askCluster(list []place.Host, kind bind.Policy, _ bind.Options) (units []int, _ error) {
	for _, host := range list {
		units = append(units, min(int(host.Name[0]-'a')+1, 2)*map[bind.Policy]int{bind.Socket: 1, bind.Core: 4, bind.HardwareThread: 8}[kind])
	}
	return units, nil
}

func show(layout *place.Layout) string {
	return strings.TrimSuffix(strings.NewReplacer(": ranks", "", "\n", ", ").Replace(layout.String()), ", ")
}

// onCluster returns the layout, or else the error.
func onCluster(line string) (*Command, *place.Layout, string) {
	command, variables, err := parse(line)
	if err != nil {
		return nil, nil, err.Error()
	}
	command.CountUnitsWith(askCluster)
	layout, err := command.Layout(variables.get)
	if err != nil {
		return nil, nil, err.Error()
	}
	return command, layout, show(layout)
}

func TestRequestsAreObeyed(t *testing.T) {
	first, second := write(t, "a:2\n"), write(t, "b slots=2 max_slots=2 user=me\nc:2\n")
	ranks := write(t, "\ufeff# mine\r\nRANK 1 = +n1  slot = 0:1\r\nrank 0=c slot=0\r\nrank 2=c slot=1-2 # last\r\n")
	for line, want := range map[string]string{
		"-H a:4,b:8 -n 5 --map-by slot:PE=2 x":                     "a 0-1, b 2-4",
		"-H a:4,b:8 --map-by slot:PE=2 x":                          "a 0-1, b 2-5",
		"-H a:4,b:8 -n 8 --cpus-per-rank 2 x":                      "a 0-2, b 3-7",
		"-H a:4,b:8 -n 5 --map-by slot:PE=2:HWTCPUS x":             "a 0-3, b 4",
		"-H b:2,c:2 -n 4 --map-by slot:PE=4 x":                     "b 0-1, c 2-3",
		"-H a,a,a,b,b,b -n 3 --map-by node:PE=4 x":                 "a 0, b 1-2",
		"-H a:4,b:8 -n 4 -bind-to core:2 x":                        "a 0-3",
		"-H a:4,b:8 -n 7 --map-by :PE=2:NOOVERSUBSCRIBE x":         "7 ranks do not fit: the hosts' slots and cores allow 6, and oversubscribing is ruled out",
		"-H a,b -n 12 --nooversubscribe x":                         "a 0-3, b 4-11",
		"-H a,b -n 13 --nooversubscribe x":                         "13 ranks do not fit: the hosts' slots and cores allow 12, and oversubscribing is ruled out",
		"-H a,b --map-by ppr:2:socket x":                           "a 0-1, b 2-5",
		"-H a:4,b:4,a:4 --map-by seq x":                            "a 0,2, b 1",
		"--map-by seq:file=" + first + " x":                        "a 0",
		"-f " + first + " -n 1 x : -f " + second + " -n 3 y":       "a 0, me@b 1-2, c 3",
		"-f " + second + " -H b -n 3 x":                            "3 ranks do not fit: max_slots allows 2",
		"-H a,b -rf " + ranks + " x":                               "c 0,2, b 1",
		"-H a,b -n 4 --map-by rankfile:file=" + ranks + " x":       "the rankfile has no line for rank 3",
		"-H a,b --mca rmaps_base_n_pernode 2 x":                    "a 0-1, b 2-3",
		"-H a:2,b:2 --prtemca rmaps_default_mapping_policy node x": "a 0,2, b 1,3",
		"OMPI_MCA_rmaps_base_ranking_policy=node -H a:2,b:2 x":     "a 0,2, b 1,3",
		"PRTE_MCA_prte_default_hostfile=" + first + " x":           "a 0-1",
		"I_MPI_PERHOST=2 -hosts a,b -map-by socket x":              "a 0-1, b 2-3",
		"-hosts a,b -env I_MPI_PERHOST 2 x":                        "a 0-1, b 2-3",
	} {
		command, _, got := onCluster(line)
		if assert.Equal(t, want, got, line); command != nil {
			assert.Empty(t, command.Warnings, line)
		}
	}
}

func TestWhatIsNotObeyedIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"I_MPI_PIN_DOMAIN=desk x":                                      "ignoring I_MPI_PIN_DOMAIN",
		"I_MPI_PIN_DOMAIN=2:scatter x":                                 "ignoring :scatter",
		"I_MPI_PIN_ORDER=spread x":                                     "ignoring I_MPI_PIN_ORDER",
		"I_MPI_PIN_CELL=unit x":                                        "ignoring I_MPI_PIN_CELL",
		"I_MPI_PIN_RESPECT_CPUSET=0 x":                                 "ignoring I_MPI_PIN_RESPECT_CPUSET",
		"I_MPI_PIN_PROCESSOR_EXCLUDE_LIST=one x":                       "ignoring I_MPI_PIN_PROCESSOR_EXCLUDE_LIST",
		"I_MPI_PIN=0 I_MPI_PIN_PROCESSOR_EXCLUDE_LIST=0 x":             "ignoring I_MPI_PIN_PROCESSOR_EXCLUDE_LIST",
		"I_MPI_PIN_DOMAIN=core --mca hwloc_base_binding_policy none x": "since I_MPI_PIN_DOMAIN is set",
		"-genv I_MPI_PIN_OF_A_LATER_RELEASE 1 x":                       "ignoring I_MPI_PIN_OF_A_LATER_RELEASE",
		"-genv HYDRA_MEMBIND interleave x":                             "ignoring HYDRA_MEMBIND",
		"--mca hwloc_base_mem_alloc_policy local_only x":               "ignoring OMPI_MCA_hwloc_base_mem_alloc_policy",
		"x : -env I_MPI_PERHOST 2 y":                                   "(I_MPI_PERHOST) do not choose its hosts",
		"--bind-to core x : --bind-to none y":                          "-bind-to holds for all programs",
		"--map-by slot:PE=2 --bind-to socket x":                        "PE=2 does not bind",
		"--map-by numa --rank-by socket x":                             "-rank-by socket",
		"--map-by socket -bind-to user:0 x":                            "CPUs are listed",
		"--map-by node:inherit x":                                      "inherit",
		"-H a,b -N 1 -n 3 x":                                           "npernode allows 2 ranks",
		"SLURM_HET_SIZE=2 SLURM_JOB_NODELIST=a x":                      "heterogeneous",
		"--max-vm-size 2 x":                                            "ignoring -max-vm-size",
		"-f " + write(t, "a ifhn=a-ib") + " x":                         "ignoring ifhn=",
		"-N 1 -rf " + write(t, "rank 0=a slot=0") + " x":               "the rankfile takes the place",
	} {
		command, _, got := onCluster(line)
		if assert.NotNil(t, command, got) && assert.Len(t, command.Warnings, 1, line) {
			assert.Contains(t, command.Warnings[0], want, line)
		}
	}
	t.Setenv("PRTE_MCA_rmaps_dist_device", "mlx5_0")
	command, err := Parse([]string{"x"}, os.Getenv)
	require.NoError(t, err)
	require.Contains(t, strings.Join(command.Warnings, "\n"), "ignoring PRTE_MCA_rmaps_dist_device")
}

func TestProgramsOwnVariablesBindIt(t *testing.T) {
	command := mustParse(t, "I_MPI_PIN_DOMAIN=omp -env OMP_NUM_THREADS 2 x : -env A 1 y : -env I_MPI_PIN_DOMAIN core z")
	require.Equal(t, &bind.Options{Policy: bind.HardwareThread, Width: 2}, command.Programs[0].Bind)
	require.Nil(t, command.Programs[1].Bind)
	require.Equal(t, &bind.Options{Policy: bind.Core}, command.Programs[2].Bind)
}

func TestRankfileErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "no line for rank 0",
		"rank 0=a slot=0\nrank 9=a slot=0": "no line for rank 1",
		"rank 0=a slot=0\nrank 0=a slot=1": ":2: rank 0 has a line already",
		"rank 0=a":                         ":1: expected a line such as",
		"rank 0=-oX slot=0":                "not the name of one host",
		"rank 0=a slot=x":                  "expected cores",
		"rank 0=+n5 slot=0":                "the job has 1 hosts",
	} {
		_, _, got := onCluster("-rf " + write(t, text) + " x")
		assert.Contains(t, got, want)
	}
}

// The parent is on a, and the keys are given as option=value.
func TestSpawnKeys(t *testing.T) {
	file := write(t, "c:2\n")
	for keys, want := range map[string]string{
		"":                                 "a 0-2",
		"host=b,c:2":                       "b 0, c 1-2",
		"add-host=c":                       "c 0-2",
		"add-hostfile=file":                "c 0-2",
		"add-host=c:2 host=c,b":            "c 0-1, b 2",
		"map-by=node":                      "a 0,2, b 1",
		"npernode=2":                       "a 0-1, b 2",
		"pernode=true add-host=c,b,a":      "c 0, b 1, a 2",
		"pernode=false":                    "a 0-2",
		"ppr=1:socket":                     "a 0, b 1-2",
		"cpus-per-rank=4":                  "a 0, b 1-2",
		"map-by=node rank-by=slot":         "a 0-1, b 2",
		"bind-to=desk":                     `the info key bind-to is "desk": expected auto`,
		"add-hostfile=none":                "the info key add-hostfile",
		"map-by=:NOOVERSUBSCRIBE host=b:1": "3 ranks do not fit in 1 slots",
	} {
		parent, layout, _ := onCluster("-H a:4,b:4 -n 1 x")
		pool := parent.Pool(env{}.get)
		pool.Count(layout, 1)
		program := pmi.Program{Ranks: 3, Args: []string{"y"}}
		for key := range strings.FieldsSeq(keys) {
			option, value, _ := strings.Cut(key, "=")
			program.Placement = append(program.Placement, option, option, value)
		}
		child, _, err := parent.Spawned(pmi.Spawn{Dir: filepath.Dir(file), Programs: []pmi.Program{program}}, pool)
		if err == nil {
			layout, err = child.Layout(env{}.get)
		}
		if err != nil {
			assert.Contains(t, err.Error(), want, keys)
		} else {
			assert.Equal(t, want, show(layout), keys)
			assert.Empty(t, child.Warnings, keys)
		}
	}
}

func FuzzRankfileLine(f *testing.F) {
	f.Add("rank 3 = me@a slot=0-1:0,2;1:*")
	f.Fuzz(func(t *testing.T, line string) {
		if rank, host, slot, err := parseRankLine(line); err == nil {
			require.True(t, rank >= 0 && host[0] != '-' && len(slot) > 0)
		}
	})
}
