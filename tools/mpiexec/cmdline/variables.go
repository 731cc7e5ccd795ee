package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dunlin/fabric/sys/settings"
)

// A variable of another MPI stands for a flag, unless one of the flags in overriddenBy has been given.
// Each of Open MPI's may also start with PRTE_MCA_.
type variable struct {
	names, overriddenBy string
	apply               action
	// A site's settings often hold a value that Dunlin has no match for. If that costs only speed, it is a warning.
	advisory bool
}

// same makes an alias of a flag that passes its value on unchanged.
func same(flag string) action { return means(flag, "%s") }

func launchVariables() []variable {
	return []variable{
		{"MPIEXEC_TIMEOUT I_MPI_JOB_TIMEOUT I_MPI_MPIEXEC_TIMEOUT", "timeout", setTimeoutUnlessNegative, false},
		{"HYDRA_LAUNCHER HYDRA_BOOTSTRAP I_MPI_HYDRA_BOOTSTRAP", "launcher", same("launcher"), true},
		{"HYDRA_LAUNCHER_EXEC HYDRA_BOOTSTRAP_EXEC I_MPI_HYDRA_BOOTSTRAP_EXEC", "launcher-exec", same("launcher-exec"), false},
		{"OMPI_MCA_plm_rsh_agent OMPI_MCA_plm_ssh_agent OMPI_MCA_orte_rsh_agent", "launcher-exec", setFirstLauncher, false},
		{"OMPI_MCA_plm_rsh_args OMPI_MCA_plm_ssh_args", "launcher-args", same("launcher-args"), false},
		{"I_MPI_HYDRA_BRANCH_COUNT", "branch-count", same("branch-count"), true},
		{"OMPI_MCA_plm_rsh_no_tree_spawn OMPI_MCA_plm_ssh_no_tree_spawn", "branch-count", when(true, means("branch-count", "0")), true},
		{"OMPI_MCA_btl_tcp_if_include", "", setInterfaces(""), true},
		{"OMPI_MCA_btl_tcp_if_exclude", "", setInterfaces("^"), true},
		{"OMPI_MCA_mca_base_env_list", "", exportEach, false},
	}
}

func (v variable) allNames() (names []string) {
	for name := range strings.FieldsSeq(v.names) {
		if names = append(names, name); strings.HasPrefix(name, "OMPI_") {
			names = append(names, "PRTE"+strings.TrimPrefix(name, "OMPI"))
		}
	}
	return names
}

// lookup sees -genv and -mca as well as mpiexec's environment.
func (p *parser) lookup(name string) string {
	for _, settings := range [][]string{p.own, p.command.Env.Set} {
		for _, setting := range slices.Backward(settings) {
			if value, found := strings.CutPrefix(setting, name+"="); found {
				return strings.TrimSpace(value)
			}
		}
	}
	return strings.TrimSpace(p.getenv(name))
}

func (p *parser) applyVariables(table []variable) error {
	defer func() { p.variable = "" }()
	for _, v := range table {
		for _, name := range v.allNames() {
			value := p.lookup(name)
			if p.variable = name; value == "" || p.isOverridden(v, value) {
				continue
			}
			switch err := v.apply(p, value); {
			case err != nil && v.advisory:
				p.warn("ignoring %s=%.80q: %v", name, value, err)
			case err != nil:
				return fmt.Errorf("%s=%.200q: %w", name, value, err)
			}
		}
	}
	return nil
}

// isOverridden warns if another MPI's variable has won, since no manual says which would.
func (p *parser) isOverridden(v variable, value string) bool {
	for flag := range strings.FieldsSeq(v.overriddenBy) {
		if winner, given := p.given[flag]; given {
			if winner.variable != "" && winner.variable[0] != p.variable[0] && !strings.EqualFold(winner.value, value) {
				p.warn("ignoring %s=%.80q, since %s is set", p.variable, value, winner.variable)
			}
			return true
		}
	}
	return false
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

// when acts if a boolean variable has the value on.
func when(on bool, act action) action {
	return func(p *parser, value string) error {
		position, known := map[string]bool{
			"1": true, "t": true, "y": true, "enabled": true, "on": true, "yes": true, "true": true, "enable": true,
			"0": false, "f": false, "n": false, "disabled": false, "off": false, "no": false, "false": false, "disable": false,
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
