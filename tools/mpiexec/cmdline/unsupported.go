package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// ignoredFlags tune or debug what Dunlin does not have, or ask for what it does anyway.
func ignoredFlags() []flag {
	nothing := func(*parser, string) error { return nil }
	return []flag{
		{strings.Fields(`allow-run-as-root v verbose q quiet d debug-devel debug-daemons debug-daemons-file
			leave-session-attached display-allocation display-devel-allocation display-topo
			show-progress report-state-on-timeout get-stack-traces noprefix no-app-prefix no-ready-msg novm hetero-nodes
			do-not-resolve disable-recovery fwd-mpirun-port use-regexp disable-x disable-hostname-propagation
			enable-hostname-propagation hybrid-hosts pmi-port print-all-exitcodes silent-abort prot
			ordered-output envuser genvuser noconf`), "", "", nothing},
		{strings.Fields(`demux topolib localhost memory-alloc-kinds prefix pmix-prefix app-pmix-prefix
			tmpdir personality spawn-timeout gpu-support`), "VALUE", "", nothing},
		ignoredWithWarning("arch", "any host will do"),
		ignoredWithWarning("order-nodes", "hosts are used in the order of the list"),
		ignoredWithWarning("max-vm-size", "all the hosts of the list may be used"),
		ignoredWithWarning("am", "the file is not read, so give any parameters about placement with --mca"),
		{strings.Fields("pmixmca gpmixmca"), "NAME VALUE", "", func(p *parser, _ string) error {
			if _, found := p.take(); !found {
				return errors.New("the parameter needs a value")
			}
			return nil
		}},
	}
}

// ignoredWithWarning makes a flag about placement that is accepted and not followed.
func ignoredWithWarning(name, consequence string) flag {
	return flag{[]string{name}, "VALUE", "", func(p *parser, value string) error {
		p.warn("ignoring -%s %.80q: %s", name, value, consequence)
		return nil
	}}
}

// refusedFlags are those that would lose data or mislead if they were ignored, with what to do instead.
var refusedFlags = []struct{ names, advice string }{
	{"output-filename output-directory xml xml-file", "use -outfile-pattern and -errfile-pattern to write output to files"},
	{"rankmap", "give each rank's host with -rankfile"},
	{"gwdir gpath", "give each program -wdir or -path"},
	{"umask", "set it in the shell: ranks inherit it"},
	{"soft", "give -n a number of ranks"},
	{"IB PSM2 PSM OFI RDMA DAPL TMI", "choose fabrics with DUNLIN_FABRICS"},
	{"cpu-bind", "use -bind-to"},
	{"membind", "start the program under numactl"},
	{"gpus-per-proc", "set CUDA_VISIBLE_DEVICES from MPI_LOCALRANKID in a wrapper script"},
	{"add-host add-hostfile", "name all the hosts with -hosts or -hostfile"},
	{"preload-binary preload-files set-cwd-to-session-dir", "mpiexec copies no files: put them at the same path on every host"},
	{"append-env prepend-env", "give the whole value with -genv"},
	{"tune", "the file may set variables: give those with -genv, and leave the tuning out"},
	{"disable-auto-cleanup enable-recovery continuous max-restarts", "a job always ends when one of its ranks fails"},
	{"gdb gdb-args gtool gtoolfile aps mps trace check_mpi debug debugger tv xterm stop-on-exec stop-in-init stop-in-app",
		"put the tool before the program, as in: mpiexec -n 2 gdb -batch -ex run --args PROGRAM"},
	{"enable-x", "ranks get DISPLAY as it is, and ssh forwards no X connection"},
	{"nameserver ompi-server dvm hnp report-uri report-events", "there is no server for other jobs or tools to join"},
	{"report-pid", "use the shell's $!"},
	{"launch-agent", "other hosts run this mpiexec; to change how they are reached, use -launcher-exec"},
	{"runtime-options forward-signals index-argv-by-rank pset", "leave it out if the job can do without"},
}

func errUnknown(typed, name string) error {
	for _, refused := range refusedFlags {
		if slices.Contains(strings.Fields(refused.names), name) {
			return fmt.Errorf("%s is not supported: %s", typed, refused.advice)
		}
	}
	dashes := typed[:len(typed)-len(name)]
	if stem := strings.TrimRight(name, "0123456789"); stem != name {
		if f, known := findFlag(stem); known && f.value == "COUNT" {
			return fmt.Errorf("unknown option %s: did you mean %s%s %s?", typed, dashes, stem, name[len(stem):])
		}
	}
	if nearest := nearestFlag(name); nearest != "" {
		return fmt.Errorf("unknown option %s: did you mean %s%s?", typed, dashes, nearest)
	}
	return fmt.Errorf("unknown option %.80s", typed)
}

// nearestFlag returns the name that is fewest edits away, unless it has too little in common.
func nearestFlag(name string) (nearest string) {
	name = strings.ToLower(name[:min(len(name), 80)])
	least := len(name)/2 + 1
	for f := range allFlags {
		for _, known := range f.names {
			distance := levenshtein.ComputeDistance(name, known)
			if len(name) > 3 && strings.HasPrefix(known, name) {
				distance = min(distance, 2)
			}
			if distance < least {
				nearest, least = known, distance
			}
		}
	}
	return nearest
}
