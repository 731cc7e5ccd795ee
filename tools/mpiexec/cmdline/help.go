package cmdline

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Help returns the text of --help.
func Help() string {
	var text strings.Builder
	text.WriteString("Usage: mpiexec [OPTION]... PROGRAM [ARGUMENT]... [: [OPTION]... PROGRAM [ARGUMENT]...]...\n" +
		"Runs an MPI job on Dunlin. Options take one dash or two.\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, s := range sections() {
		if s.title != "" {
			fmt.Fprintf(table, "\n%s:\n", s.title)
		}
		for _, f := range s.flags {
			if f.help != "" {
				fmt.Fprintf(table, "  -%s %s\t%s\n", strings.Join(f.names[:min(2, len(f.names))], ", -"), f.value, f.help)
			}
		}
	}
	table.Flush()
	return text.String() + "\nThe usual options of MPICH, Intel MPI and Open MPI work too: see migrating.md in the manual.\n"
}
