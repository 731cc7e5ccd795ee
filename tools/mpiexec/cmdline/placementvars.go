package cmdline

import (
	"errors"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"dunlin/tools/mpiexec/hosts"
)

// placementVariables are in the order in which they win.
func placementVariables() []variable {
	const (
		anyHosts = "hosts hostfile host"
		binding  = "bind-to cpus-per-rank"
		strict   = "oversubscribe nooversubscribe"
	)
	mca := func(names string) string { return "OMPI_MCA_" + strings.ReplaceAll(names, " ", " OMPI_MCA_") }
	on := func(flag string) action { return when(true, means(flag, "")) }
	return []variable{
		{"HYDRA_HOST_FILE I_MPI_HYDRA_HOST_FILE", anyHosts, unlessNone("hostfile"), false},
		{mca("orte_default_hostfile prte_default_hostfile"), anyHosts, setDefaultHostFile, false},
		{"I_MPI_HYDRA_HOSTS_GROUP " + mca("orte_default_dash_host prte_default_dash_host"), anyHosts, unlessNone("hosts"), false},
		{"HYDRA_RMK I_MPI_HYDRA_RMK", "rmk", same("rmk"), true},
		{mca("rmaps_rank_file_path orte_rankfile"), "rankfile", same("rankfile"), true},

		{"I_MPI_PERHOST", "ppn bynode", same("ppn"), true},
		{"I_MPI_JOB_RESPECT_PROCESS_PLACEMENT", "", when(true, respectScheduler), true},
		{mca("rmaps_base_n_pernode rmaps_ppr_n_pernode"), "ppn", same("npernode"), true},
		{mca("rmaps_base_pernode rmaps_ppr_pernode"), "ppn", on("pernode"), true},
		{mca("rmaps_base_n_persocket rmaps_ppr_n_persocket"), "ppn map-by", same("npersocket"), true},
		{mca("rmaps_base_pattern rmaps_ppr_pattern"), "ppn map-by", same("ppr"), true},
		{mca("rmaps_base_no_oversubscribe"), strict, on("nooversubscribe"), true},
		{mca("rmaps_base_oversubscribe"), strict, on("oversubscribe"), true},
		{mca("rmaps_base_no_schedule_local"), "", on("nolocal"), true},

		{"I_MPI_PIN", binding, when(false, stopPinning), true},
		{"I_MPI_PIN_DOMAIN", binding, setDomain, true},
		{"I_MPI_PIN_PROCESSOR_LIST I_MPI_PIN_PROCS", binding, setProcessors, true},
		{"I_MPI_PIN_PROCESSOR_EXCLUDE_LIST", "", excludeProcessors, true},

		{"HYDRA_MAPPING " + mca("rmaps_base_mapping_policy rmaps_base_schedule_policy rmaps_default_mapping_policy"), "map-by", same("map-by"), true},
		{mca("rmaps_base_bynode"), "map-by", on("bynode"), true},
		{mca("rmaps_base_byslot rmaps_base_bycore"), "map-by", on("byslot"), true},
		{mca("rmaps_base_ranking_policy rmaps_default_ranking_policy"), "rank-by", same("rank-by"), true},
		{mca("rmaps_base_cpus_per_proc rmaps_base_cpus_per_rank"), "cpus-per-rank", same("cpus-per-rank"), true},
		{"HYDRA_BINDING " + mca("hwloc_base_binding_policy hwloc_default_binding_policy"), "bind-to", same("bind-to"), true},
		{mca("hwloc_base_bind_to_core"), "bind-to", on("bind-to-core"), true},
		{mca("hwloc_base_bind_to_socket"), "bind-to", on("bind-to-socket"), true},
		{mca("hwloc_base_cpu_list hwloc_base_cpu_set hwloc_base_slot_list hwloc_default_cpu_list"), "cpu-set", same("cpu-set"), true},
		{mca("hwloc_base_use_hwthreads_as_cpus"), "", on("use-hwthread-cpus"), true},

		{"I_MPI_PIN_ORDER", "", setPinOrder, true},
		{"I_MPI_PIN_CELL", "", checkPinCell, true},
		{"I_MPI_PIN_RESPECT_CPUSET", "", when(false, unsupported("ranks always stay within mpiexec's CPUs")), true},
		{"I_MPI_PIN_RESPECT_HCA", "", when(true, unsupported("binding takes no account of the adapters")), true},
		{mca("hwloc_base_report_bindings"), "", on("report-bindings"), true},
		{mca("rmaps_base_display_map rmaps_base_display_devel_map"), "", on("display-map"), true},
	}
}

// aboutPlacement matches the families of such variables. Any member that is not in the table gets a warning.
var aboutPlacement = regexp.MustCompile(`^(I_MPI_(PIN_.*|BIND_.*|HBW_POLICY|ASYNC_.*_PIN|OFFLOAD_(PIN|CELL.*|DOMAIN.*|DEVICES|DEVICE_LIST))` +
	`|HYDRA_(MEMBIND|CONFIG_FILE)` +
	`|(OMPI|PRTE)_MCA_((rmaps|hwloc|ras)(_.*)?|(orte|prte)_(set_default_slots.*|max_vm_size|.*topo_file)))$`)

func unlessNone(flag string) action {
	return func(p *parser, value string) error {
		if value == "none" {
			return nil
		}
		return same(flag)(p, value)
	}
}

// setDefaultHostFile allows for the file that Open MPI installs, which has only comments.
func setDefaultHostFile(p *parser, path string) error {
	if err := unlessNone("hostfile")(p, path); !errors.Is(err, hosts.ErrNoHost) {
		return err
	}
	return nil
}

func unsupported(why string) action { return func(*parser, string) error { return errors.New(why) } }

func respectScheduler(p *parser, _ string) error {
	if p.has("ppn") {
		return errors.New("-ppn always takes the place of the scheduler's counts")
	}
	return nil
}

// resolvePlacement ends the parsing of one set of options and variables.
func (p *parser) resolvePlacement(inherited []string) error {
	table := placementVariables()
	if err := p.applyVariables(table); err != nil {
		return err
	}
	for _, setting := range slices.Concat(inherited, p.command.Env.Set, p.own) {
		name, _, _ := strings.Cut(setting, "=")
		if !aboutPlacement.MatchString(name) || strings.HasSuffix(name, "_verbose") ||
			slices.ContainsFunc(table, func(v variable) bool { return slices.Contains(v.allNames(), name) }) {
			continue
		}
		if value := p.lookup(name); value != "" {
			p.warn("ignoring %s=%.80q: Dunlin has nothing that matches it", name, value)
		}
	}
	p.resolveBinding()
	return nil
}

// resolvePrograms lets a program's own variables decide how it is bound, and all of its placement if it is the only one.
func (p *parser) resolvePrograms() error {
	job := p.command
	if len(job.Programs) == 1 {
		p.own = job.Programs[0].Env.Set
		return p.resolvePlacement(os.Environ())
	}
	unresolved, command, given := *p, *job, maps.Clone(p.given)
	if err := p.resolvePlacement(os.Environ()); err != nil {
		return err
	}
	for i, program := range job.Programs {
		if program.Env.Set == nil {
			continue
		}
		q, its := unresolved, command
		q.command, q.given, q.own, its.Warnings = &its, maps.Clone(given), program.Env.Set, nil
		if err := q.resolvePlacement(nil); err != nil {
			return err
		}
		job.warn(its.Warnings...)
		job.Bind.Report = job.Bind.Report || its.Bind.Report
		its.Bind.Report = job.Bind.Report
		if !reflect.DeepEqual(its.Bind, job.Bind) {
			job.Programs[i].Bind = &its.Bind
		}
		if !reflect.DeepEqual(its.Place, job.Place) || !slices.Equal(its.Hosts, job.Hosts) || !slices.Equal(its.Ranked, job.Ranked) {
			p.warn("the -env settings of %s (%s) do not choose its hosts: give it -host NAME:SLOTS", program.Args[0], q.ownPlacementNames())
			if its.Ranked != nil {
				job.Programs[i].Bind = nil
			}
		}
	}
	return nil
}

func (p *parser) ownPlacementNames() string {
	var names []string
	for _, v := range placementVariables() {
		for _, name := range v.allNames() {
			if slices.ContainsFunc(p.own, func(setting string) bool { return strings.HasPrefix(setting, name+"=") }) {
				names = append(names, name)
			}
		}
	}
	return strings.Join(names, ", ")
}
