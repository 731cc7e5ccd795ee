package local

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/core/boot/pmi"
	"dunlin/core/profile"
	"dunlin/tools/mpiexec/hosts"
	"dunlin/tools/mpiexec/remote"
)

// nodeVariables are those that Slurm sets for each node, so the agent's values are the right ones.
var nodeVariables = strings.Fields(`SLURM_NODEID SLURMD_NODENAME SLURM_CPUS_ON_NODE SLURM_GPUS_ON_NODE
	CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK`)

// inherited returns mpiexec's environment as it applies to this host.
func (rs *Ranks) inherited() []string {
	env := toMap(rs.job.Env)
	// If mpiexec itself runs under another launcher, the ranks are not that one's.
	maps.DeleteFunc(env, func(name, _ string) bool {
		return strings.HasPrefix(name, "PMI_") || strings.HasPrefix(name, "PMIX_") && !strings.HasPrefix(name, "PMIX_MCA_")
	})
	if rs.isAgent && env["HOSTNAME"] != "" {
		env["HOSTNAME"] = hosts.Self()
	}
	if rs.job.Command.Launch.Method == remote.Slurm {
		for _, name := range nodeVariables {
			if value, set := os.LookupEnv(name); set {
				env[name] = value
			}
		}
	}
	return toSettings(env)
}

// hideOuterSocket keeps the ranks from inheriting the PMI socket of a launcher that has started mpiexec itself.
func hideOuterSocket() {
	if fd, err := strconv.Atoi(os.Getenv(pmi.DescriptorVariable)); err == nil && fd > unix.Stderr {
		if _, err := unix.Getsockname(fd); err == nil {
			unix.CloseOnExec(fd)
		}
	}
}

// environment adds the variables by which wrapper scripts written for any MPI tell the ranks apart.
func (rs *Ranks) environment(r *rank, localRank, socket int) []string {
	env := maps.Clone(r.program.env)
	if env[pmi.DescriptorVariable] = strconv.Itoa(socket); r.program.alone() {
		delete(env, pmi.DescriptorVariable)
	}
	if rs.job.Origin.ParentPort != "" {
		env["PMI_SPAWNED"] = "1"
	}
	if delete(env, profile.Variable); rs.job.Command.Profile != "" {
		env[profile.Variable] = "1"
	}
	env[pmi.AddressVariable] = rs.server.Address(r.number).String()
	for names, value := range map[string]int{
		"PMI_RANK OMPI_COMM_WORLD_RANK MV2_COMM_WORLD_RANK":                                              r.number,
		"PMI_SIZE OMPI_COMM_WORLD_SIZE MV2_COMM_WORLD_SIZE":                                              rs.job.Size,
		"MPI_LOCALRANKID OMPI_COMM_WORLD_LOCAL_RANK OMPI_COMM_WORLD_NODE_RANK MV2_COMM_WORLD_LOCAL_RANK": localRank,
		"MPI_LOCALNRANKS OMPI_COMM_WORLD_LOCAL_SIZE MV2_COMM_WORLD_LOCAL_SIZE":                           len(rs.all),
	} {
		for name := range strings.FieldsSeq(names) {
			env[name] = strconv.Itoa(value)
		}
	}
	// A batch script has these too, and every rank would take itself for the first.
	for name, value := range map[string]int{"SLURM_PROCID": r.number, "SLURM_LOCALID": localRank} {
		if _, set := env[name]; set {
			env[name] = strconv.Itoa(value)
		}
	}
	return toSettings(env)
}

func toMap(settings []string) map[string]string {
	env := make(map[string]string, len(settings))
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	return env
}

func toSettings(env map[string]string) []string {
	settings := make([]string, 0, len(env))
	for name, value := range env {
		settings = append(settings, name+"="+value)
	}
	slices.Sort(settings)
	return settings
}
