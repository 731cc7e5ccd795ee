package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dunlin/core/settings"
	"dunlin/tools/mpiexec/bind"
)

// A variable of another MPI stands for a flag, unless one of its rivals has been given.
type variable struct {
	names, rivals string
	apply         action
	// A site's settings often hold a value that Dunlin has no match for. If that costs only speed, it is a warning.
	advisory bool
}

func variables() []variable {
	const binding = "bind-to map-by cpus-per-rank"
	same := func(name string) action { return means(name, "%s") }
	return []variable{
		{"MPIEXEC_TIMEOUT I_MPI_JOB_TIMEOUT I_MPI_MPIEXEC_TIMEOUT", "timeout", setTimeoutUnlessNegative, false},
		{"HYDRA_HOST_FILE I_MPI_HYDRA_HOST_FILE OMPI_MCA_orte_default_hostfile", "hosts hostfile host", same("hostfile"), false},
		{"I_MPI_PERHOST", "ppn map-by", same("ppn"), true},
		{"HYDRA_LAUNCHER HYDRA_BOOTSTRAP I_MPI_HYDRA_BOOTSTRAP", "launcher", same("launcher"), true},
		{"HYDRA_LAUNCHER_EXEC HYDRA_BOOTSTRAP_EXEC I_MPI_HYDRA_BOOTSTRAP_EXEC", "launcher-exec", same("launcher-exec"), false},
		{"OMPI_MCA_plm_rsh_agent OMPI_MCA_plm_ssh_agent OMPI_MCA_orte_rsh_agent", "launcher-exec", setFirstLauncher, false},
		{"OMPI_MCA_plm_rsh_args OMPI_MCA_plm_ssh_args", "launcher-args", same("launcher-args"), false},
		{"I_MPI_HYDRA_BRANCH_COUNT", "branch-count", same("branch-count"), true},
		{"OMPI_MCA_plm_rsh_no_tree_spawn OMPI_MCA_plm_ssh_no_tree_spawn", "branch-count", when(true, means("branch-count", "0")), true},
		{"I_MPI_PIN", binding, when(false, means("bind-to", "none")), true},
		{"I_MPI_PIN_DOMAIN", binding, setDomain, true},
		{"I_MPI_PIN_PROCESSOR_LIST", binding, setProcessors, true},
		{"HYDRA_BINDING OMPI_MCA_hwloc_base_binding_policy", "bind-to", same("bind-to"), true},
		{"OMPI_MCA_rmaps_base_mapping_policy", "map-by ppn", same("map-by"), true},
		{"OMPI_MCA_btl_tcp_if_include", "", setInterfaces(""), true},
		{"OMPI_MCA_btl_tcp_if_exclude", "", setInterfaces("^"), true},
		{"OMPI_MCA_mca_base_env_list", "", exportEach, false},
	}
}

// lookup sees -genv and -mca as well as mpiexec's environment.
func (p *parser) lookup(name string) string {
	for _, setting := range slices.Backward(p.command.Env.Set) {
		if value, found := strings.CutPrefix(setting, name+"="); found {
			return strings.TrimSpace(value)
		}
	}
	return strings.TrimSpace(p.getenv(name))
}

func (p *parser) applyVariables() error {
	for _, v := range variables() {
		for name := range strings.FieldsSeq(v.names) {
			value := p.lookup(name)
			if value == "" || slices.ContainsFunc(strings.Fields(v.rivals), func(rival string) bool { return p.given[rival] }) {
				continue
			}
			switch err := v.apply(p, value); {
			case err != nil && v.advisory:
				p.command.Warnings = append(p.command.Warnings, fmt.Sprintf("ignoring %s=%.80q: %v", name, value, err))
			case err != nil:
				return fmt.Errorf("%s=%.200q: %w", name, value, err)
			}
		}
	}
	return nil
}

// readSettings reads those of Dunlin's own that concern mpiexec too.
func (p *parser) readSettings() error {
	launch := &p.command.Launch
	seconds, err := settings.DeadHostSeconds.Read(p.lookup)
	if launch.DeadAfter = time.Duration(seconds) * time.Second; err == nil {
		launch.Ports[0], launch.Ports[1], err = settings.Ports(p.lookup)
	}
	return err
}

// when acts if a switch is in a given position.
func when(on bool, act action) action {
	return func(p *parser, value string) error {
		position, known := map[string]bool{
			"1": true, "on": true, "yes": true, "true": true, "enable": true,
			"0": false, "off": false, "no": false, "false": false, "disable": false,
		}[strings.ToLower(value)]
		switch {
		case !known:
			return errors.New("expected 0 or 1")
		case position == on:
			return act(p, value)
		}
		return nil
	}
}

// setTimeoutUnlessNegative follows Hydra, for which that means none.
func setTimeoutUnlessNegative(p *parser, seconds string) error {
	if n, err := strconv.Atoi(seconds); err == nil && n < 0 {
		return nil
	}
	return means("timeout", "%s")(p, seconds)
}

// setFirstLauncher reads a list of choices, such as "ssh : rsh".
func setFirstLauncher(p *parser, choices string) error {
	first, _, _ := strings.Cut(choices, ":")
	return means("launcher-exec", "%s")(p, first)
}

// setDomain reads Intel MPI's UNIT or SIZE[:LAYOUT], where a size counts hardware threads.
func setDomain(p *parser, domain string) error {
	size, _, _ := strings.Cut(strings.ToLower(domain), ":")
	if size == "omp" {
		if size, _, _ = strings.Cut(p.lookup("OMP_NUM_THREADS"), ","); size == "" {
			size = "none"
		}
	}
	if size == "node" {
		size = "none"
	}
	if _, err := strconv.Atoi(size); err == nil {
		size = "hwthread:" + size
	}
	if means("bind-to", "%s")(p, size) != nil {
		return errors.New("expected omp, auto, core, cache2, cache3, numa, socket, node or a number")
	}
	return nil
}

func setProcessors(p *parser, list string) error {
	if unit, known := map[string]string{"all": "hwthread", "allcores": "core", "allsocks": "socket"}[strings.ToLower(list)]; known {
		return means("bind-to", unit)(p, "")
	}
	ids := bind.ParseList(list)
	if ids == nil {
		return errors.New("expected all, allcores, allsocks or CPUs such as 0-3,8")
	}
	p.command.Bind.Listed, p.given["bind-to"] = slices.Collect(slices.Chunk(ids, 1)), true
	return nil
}

func setInterfaces(mark string) action {
	return func(p *parser, list string) error {
		if p.lookup("DUNLIN_TCP_INTERFACES") != "" {
			return nil
		}
		return means("iface", mark+"%s")(p, strings.ReplaceAll(list, ",", ","+mark))
	}
}

func exportEach(p *parser, list string) (err error) {
	for word := range strings.SplitSeq(list, ";") {
		if word != "" {
			err = errors.Join(err, export(p, word))
		}
	}
	return err
}
