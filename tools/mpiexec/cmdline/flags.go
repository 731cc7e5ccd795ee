package cmdline

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"dunlin/tools/mpiexec/hosts"
)

// A flag is written with one dash or two, and its value follows a space or '='.
type flag struct {
	names []string
	value string // how the help names the value; "" if there is none
	help  string // "" leaves it to docs/migrating.md
	apply action
}

type action func(p *parser, value string) error

type section struct {
	title string
	flags []flag
}

// sections is set in init because -configfile, which is among them, looks flags up.
var sections func() []section

func init() { sections = sync.OnceValue(makeSections) }

func makeSections() []section {
	names := strings.Fields
	return []section{
		{"For the program that follows", []flag{
			{names("n np c"), "COUNT", "start COUNT ranks (default: one for each slot, or 1)",
				func(p *parser, count string) (err error) { p.program.Ranks, err = parseRanks(count); return err }},
			{names("host H"), "LIST", "run on these hosts, as in a,b:2",
				func(p *parser, list string) error { return addHosts(&p.program.Hosts, hosts.Parse, list) }},
			{names("wdir wd"), "DIR", "start in DIR", func(p *parser, dir string) error { p.program.Dir = dir; return nil }},
			{names("path"), "DIRS", "look for the program here before PATH", func(p *parser, dirs string) error { p.program.Path = dirs; return nil }},
			{names("env"), "NAME VALUE", "set a variable; NAME=VALUE works too",
				func(p *parser, name string) error { return p.addVariable(&p.program.Env, name) }},
			{names("envlist"), "NAMES", "inherit only these variables", func(p *parser, list string) error { return p.program.Env.keep(list) }},
			{names("envnone"), "", "inherit none", func(p *parser, _ string) error { return p.program.Env.keep("") }},
			{names("envall"), "", "", func(p *parser, _ string) error { p.program.Env.Inherit = Everything; return nil }},
			{names("envexcl"), "NAMES", "", func(p *parser, list string) error { return p.program.Env.drop(list) }},
		}},
		{"Hosts", []flag{
			{names("hosts hosts-group"), "LIST", "run on these hosts (default: the scheduler's, or this one)",
				func(p *parser, list string) error { return addHosts(&p.command.Hosts, hosts.Parse, list) }},
			{names("hostfile f machinefile machine"), "FILE", "read the hosts from FILE", addHostFile},
			{names("rankfile rf"), "FILE", "read each rank's host and cores from FILE", readRankfile},
			{names("default-hostfile"), "FILE", "", means("genv", "OMPI_MCA_orte_default_hostfile=%s")},
			{names("ppn perhost grr"), "COUNT", "put COUNT ranks in a row on each host", setPerHost},
			{names("npernode N"), "COUNT", "", setPerNode},
			{names("pernode"), "", "", means("npernode", "1")},
			{names("map-by"), "HOW", "slot, node, numa, socket or ppr:COUNT:UNIT, then perhaps :PE=CORES", setMapping},
			{names("ppr"), "COUNT:UNIT", "", means("map-by", "ppr:%s")},
			{names("npersocket"), "COUNT", "", means("map-by", "ppr:%s:socket")},
			{names("bynode rr"), "", "", means("map-by", "node")},
			{names("byslot bycore"), "", "", means("map-by", "slot")},
			{names("rank-by"), "HOW", "number the ranks by slot or by node", setRanking},
			{names("nooversubscribe"), "", "refuse more ranks than slots", func(p *parser, _ string) error { p.command.Place.Strict = true; return nil }},
			{names("oversubscribe"), "", "", func(p *parser, _ string) error { p.command.Place.Strict = false; return nil }},
			{names("nolocal skip-launch-node"), "", "leave this host out", func(p *parser, _ string) error { p.command.Place.NoLocal = true; return nil }},
			{names("display-map print-rank-map display-devel-map"), "", "show each host's ranks", func(p *parser, _ string) error { p.command.ShowMap = true; return nil }},
			{names("rmk"), "NAME", "", setScheduler},
			{names("display"), "WHAT", "", setDisplay},
			{names("do-not-launch"), "", "show them, and start nothing", func(p *parser, _ string) error { p.command.DryRun = true; return nil }},
			{names("launcher bootstrap"), "NAME", "reach hosts by ssh, rsh or slurm; fork only pretends to",
				func(p *parser, name string) error { return p.command.Launch.SetMethod(name) }},
			{names("launcher-exec bootstrap-exec r rsh"), "COMMAND", "run this in place of ssh or srun", setLauncher},
			{names("launcher-args bootstrap-exec-args"), "WORDS", "give it these options too", addLauncherArgs},
			{names("branch-count"), "COUNT", "the most ssh connections that one host makes (default 32)", setFanout},
			{names("iface"), "NAME", "", means("genv", "DUNLIN_TCP_INTERFACES=%s")},
		}},
		{"Binding", []flag{
			{names("bind-to binding"), "UNIT", "auto (default), none, hwthread, core, l2cache, l3cache, numa or socket", setBinding},
			{names("bind-to-core"), "", "", means("bind-to", "core")},
			{names("bind-to-socket"), "", "", means("bind-to", "socket")},
			{names("bysocket"), "", "", means("map-by", "socket")},
			{names("bind-to-none"), "", "", means("bind-to", "none")},
			{names("cpus-per-rank cpus-per-proc"), "COUNT", "give each rank COUNT cores", setWidth},
			{names("use-hwthread-cpus"), "", "count those in hardware threads", func(p *parser, _ string) error { p.threads = true; return nil }},
			{names("cpu-set cpu-list"), "LIST", "use only these CPUs, as in 0-3,8", setCPUs},
			{names("report-bindings"), "", "show each rank's CPUs", func(p *parser, _ string) error { p.command.Bind.Report = true; return nil }},
		}},
		{"Environment", []flag{
			{names("genv"), "NAME VALUE", "set a variable; NAME=VALUE works too",
				func(p *parser, name string) error { return p.addVariable(&p.command.Env, name) }},
			{names("x set-env"), "NAME[=VALUE]", "set a variable, or pass it on (as all are by default)", export},
			{names("genvlist"), "NAMES", "inherit only these variables", func(p *parser, list string) error { return p.command.Env.keep(list) }},
			{names("genvnone"), "", "inherit none", func(p *parser, _ string) error { return p.command.Env.keep("") }},
			{names("genvall"), "", "", func(p *parser, _ string) error { p.command.Env.Inherit = Everything; return nil }},
			{names("genvexcl unset-env"), "NAMES", "inherit all but these", func(p *parser, list string) error { return p.command.Env.drop(list) }},
			{names("mca gmca omca prtemca"), "NAME VALUE", "", setParameter},
			{names("usize"), "COUNT", "", setUniverse},
		}},
		{"Input and output", []flag{
			{names("stdin s"), "RANKS", "who reads stdin: 0 (default), a list such as 1,4-6, all or none", setStdin},
			{names("l prepend-rank tag-output"), "", "start each line of output with its rank", addPrefix("[%r] ")},
			{names("timestamp-output prepend-timestamp"), "", "start it with the time", addPrefix("%t ")},
			{names("prepend-pattern"), "TEXT", "start it with TEXT, where %r is the rank, %h the host and %t the time",
				func(p *parser, text string) error { p.command.Format.Prefix = text; return nil }},
			{names("outfile-pattern"), "FILE", "write stdout to FILE, with %r and %h likewise",
				func(p *parser, path string) error { p.command.Format.Stdout = path; return nil }},
			{names("errfile-pattern"), "FILE", "the same for stderr", func(p *parser, path string) error { p.command.Format.Stderr = path; return nil }},
			{names("merge-stderr-to-stdout"), "", "send stderr where stdout goes", func(p *parser, _ string) error { p.command.Format.Merge = true; return nil }},
			{names("output"), "HOW", "", setOutput},
		}},
		{"Other", []flag{
			{names("configfile app"), "FILE", "read options and programs from FILE, one program a line", readConfig},
			{names("timeout"), "SECONDS", "end the job after this long",
				func(p *parser, value string) (err error) { p.command.Timeout, err = parseSeconds(value); return err }},
			{names("profile"), "FILE.html", "write a page about the time in MPI and the traffic", setProfile},
			{names("grace"), "SECONDS", fmt.Sprintf("time from Ctrl-C or SIGTERM to SIGKILL (default %v)", DefaultGrace.Seconds()),
				func(p *parser, value string) (err error) { p.command.Grace, err = parseSeconds(value); return err }},
			{names("h help"), "", "show this text", func(p *parser, _ string) error { p.command.Help = true; return nil }},
			{names("V version info"), "", "show the version", func(p *parser, _ string) error { p.command.Version = true; return nil }},
		}},
		{"", ignoredFlags()},
	}
}

func allFlags(yield func(flag) bool) {
	for _, s := range sections() {
		for _, f := range s.flags {
			if !yield(f) {
				return
			}
		}
	}
}

func findFlag(name string) (flag, bool) {
	for f := range allFlags {
		if slices.Contains(f.names, name) {
			return f, true
		}
	}
	return flag{}, false
}

// means makes one flag an alias of another, whose value is form with this one's in place of %s.
func means(name, form string) action {
	return func(p *parser, value string) error {
		f, _ := findFlag(name)
		return p.apply(f, strings.Replace(form, "%s", value, 1))
	}
}
