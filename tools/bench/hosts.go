package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"dunlin/tools/mpitest"
)

var hosts = mpitest.Hosts{Count: 2}

const onHostsFlag = "on-hosts"

// runAgainOnHosts makes the hosts once, so that no job is charged for them.
func runAgainOnHosts(ctx context.Context) error {
	if os.Geteuid() != 0 {
		log.Printf("left out the scene %q: only root can make its hosts", twoHosts.name)
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := hosts.Command(mpitest.Command{Args: slices.Concat([]string{self, "-" + onHostsFlag}, os.Args[1:])}).Cmd(ctx)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", twoHosts.name, err)
	}
	return nil
}

// overTCP returns the launcher's flags that put a rank on each host, and the settings that let the MPI use TCP.
func overTCP(m mpitest.MPI) (flags, env []string) {
	hydra, openMPI := []string{"-hosts", hosts.List(), "-ppn", "1"}, []string{"--host", hosts.List(), "--map-by", "node"}
	switch m.ID {
	case mpitest.IntelMPI().ID:
		return hydra, []string{"I_MPI_FABRICS=shm:ofi", "FI_PROVIDER=tcp", "FI_PROVIDER_PATH=" + mpitest.PeersPath("impi", "lib"), "I_MPI_PIN=off"}
	case mpitest.MPICH4().ID:
		return hydra, []string{"UCX_TLS=self,tcp"}
	case mpitest.MPICH5().ID:
		return hydra, []string{"MPIR_CVAR_CH4_NETMOD=ofi", "FI_PROVIDER=tcp"}
	case mpitest.OpenMPI4().ID: // Debian's configuration turns off its only windows that work over TCP
		return openMPI, []string{"OMPI_MCA_btl=self,tcp", "OMPI_MCA_osc=pt2pt"}
	case mpitest.OpenMPI5().ID:
		return openMPI, []string{"OMPI_MCA_btl=self,tcp"}
	}
	return hydra, nil
}

// The hosts share this machine's CPUs, and a launcher that binds would give both ranks the first.
// So this script gives each host's rank its own, and leaves a file named after the host.
//
//	SCRIPT FIRST_CPU SECOND_CPU PROGRAM...
const ownCPU = `read -r host </proc/sys/kernel/hostname
if [ "$host" = host1 ]; then cpu=$1; else cpu=$2; fi
: >"$0.$host"
shift 2
exec taskset -c "$cpu" "$@"
`

func (k kernels) runAcrossHosts(ctx context.Context, job []benchCase, words []string, budget time.Duration) ([]float64, error) {
	dir, err := os.MkdirTemp(filepath.Dir(k.program), "job")
	if err != nil {
		return nil, err
	}
	script := filepath.Join(dir, "own-cpu")
	if err := os.WriteFile(script, []byte(ownCPU), 0o644); err != nil {
		return nil, err
	}
	cpus := firstCPUs(hosts.Count)
	if len(cpus) == 0 {
		return nil, errors.New("cannot read the CPU affinity")
	}
	flags, env := overTCP(k.MPI)
	command := k.Job(job[0].scene.ranks, slices.Concat(flags, []string{"sh", script, strconv.Itoa(cpus[0]), strconv.Itoa(cpus[len(cpus)-1])}, words)...)
	times, err := k.launch(ctx, command.WithEnv(env...), job, budget)
	if used, _ := filepath.Glob(script + ".*"); len(used) != hosts.Count {
		return nil, errors.Join(errors.New("the ranks were not on different hosts"), err)
	}
	return times, err
}

// checkTraffic catches an MPI that has found that the hosts are one machine, and used shared memory.
func checkTraffic(c benchCase, operations, carried int64) error {
	headers := 14 + 20 + 20 // Ethernet, IP and TCP
	if c.kernel == "stream" {
		headers = 0 // its messages may share a packet
	}
	if least := operations * int64(headers+c.bytes); carried < least {
		return fmt.Errorf("the link carried %d bytes, and the case needs at least %d", carried, least)
	}
	return nil
}
