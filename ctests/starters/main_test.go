// Package starters tests that programs start under other launchers than Dunlin's, against the real ones.
package starters

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// TestMain runs the tests on the first of three hosts that have a Slurm, whose MpiDefault is none.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == rankArgument {
		actAsRank()
		return
	}
	if os.Getenv("NETNS_HOSTS") != "" {
		os.Exit(m.Run())
	}
	mpitest.Root.CheckInTestMain()
	cmd := mpitest.Hosts{Count: 3, Slurm: true}.Command(mpitest.Command{Args: os.Args}).Cmd(context.Background())
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		fmt.Println("on the test hosts, which need `tools/setup test`:", err)
		os.Exit(1)
	}
}

const (
	libpmi  = "/usr/lib/x86_64-linux-gnu/libpmi.so.0"
	libpmi2 = "/usr/lib/x86_64-linux-gnu/libpmi2.so.0"
)

// A launcher is a command that starts ranks, with its flags for some layouts.
type launcher struct {
	name    string
	command []string
	layouts
	library string // a pattern for the path of the PMI library that ranks must load, if any
}

type layouts struct {
	local  string // 2 ranks on this host
	uneven string // 3 ranks on host1, 1 on host2 and 2 on host3
	cyclic string // 4 ranks dealt to host1 and host2 in turn
}

var (
	slurmLayouts   = layouts{"-w host1 -n 2", "-m arbitrary -w host1,host1,host1,host2,host3,host3 -n 6", "-m cyclic -w host1,host2 --ntasks-per-node=2 -n 4"}
	hydraLayouts   = layouts{"-hosts host1 -n 2", "-hosts host1:3,host2:1,host3:2 -n 6", "-hosts host1,host2 -ppn 1 -n 4"}
	openMPILayouts = layouts{"-H host1:2 -n 2", "-H host1:3,host2:1,host3:2 --map-by slot -n 6", "-H host1:2,host2:2 --map-by node -n 4"}

	srunPMI2   = srun("pmi2", "", "srun", "--mpi=pmi2")
	srunPMIx   = srun("pmix", `^/(usr/)?lib/.*/libpmix\.so`, "srun", "--mpi=pmix")
	srunLibpmi = srun("libpmi", `/libpmi\.so`, "env", "I_MPI_PMI_LIBRARY="+libpmi, "srun")
	mpich4     = vendor(mpitest.MPICH4(), hydraLayouts, "")
	openMPI4   = vendor(mpitest.OpenMPI4(), openMPILayouts, `^/usr/lib/.*/libpmix\.so`)
	openMPI5   = vendor(mpitest.OpenMPI5(), openMPILayouts, `/openmpi5/lib/libpmix\.so`)
	own        = launcher{name: "dunlin", command: mpitest.Dunlin().Launcher, layouts: hydraLayouts}

	sruns = []launcher{
		srunPMI2, srunPMIx, srunLibpmi,
		srun("libpmi2", `/libpmi\.so`, "env", "I_MPI_PMI_LIBRARY="+libpmi2, "srun"),
	}
	vendors = []launcher{
		mpich4, vendor(mpitest.MPICH5(), hydraLayouts, ""),
		vendor(mpitest.IntelMPI(), layouts{hydraLayouts.local, "-machinefile programs/uneven.hosts -n 6", hydraLayouts.cyclic}, ""),
		openMPI4, openMPI5,
	}
	launchers = slices.Concat(sruns, vendors)
)

func srun(name, library string, command ...string) launcher {
	return launcher{"srun " + name, command, slurmLayouts, library}
}

// vendor leaves out the settings that keep the vendor's own library on one host.
func vendor(mpi mpitest.MPI, flags layouts, library string) launcher {
	return launcher{mpi.ID, mpi.Launcher, flags, library}
}

// start returns the command that runs words under the launcher with these flags.
func (l launcher) start(flags string, words ...string) []string {
	return slices.Concat(l.command, strings.Fields(flags), words)
}

// underEach runs a test for each launcher.
func underEach(t *testing.T, launchers []launcher, test func(*testing.T, launcher)) {
	for _, l := range launchers {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			test(t, l)
		})
	}
}

func run(t *testing.T, words ...string) mpitest.Result {
	t.Helper()
	return mpitest.Run(t, mpitest.Command{Args: words, Timeout: time.Minute})
}

// greetings is what hello.c prints in a job on Dunlin.
func greetings(size int) (lines []string) {
	for rank := range size {
		lines = append(lines, fmt.Sprintf("Dunlin rank %d of %d sum %d", rank, size, size*(size-1)/2))
	}
	return lines
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == '\n' })
}

func requireLines(t *testing.T, want []string, result mpitest.Result) {
	t.Helper()
	require.ElementsMatch(t, want, linesOf(result.RequireSuccess(t).Stdout), "%v", result)
}
