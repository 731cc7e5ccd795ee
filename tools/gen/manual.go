package main

import (
	"strings"

	"dunlin/core/settings"
	"dunlin/tools/api"
)

func newManualPage(path, title string) *file {
	f := &file{path: path}
	f.line("<!-- %s -->\n\n# %s\n", notice, title)
	return f
}

func settingsPage() *file {
	f := newManualPage("docs/settings.md", "Settings")
	f.line("`MPI_Init` reads these environment variables, and stops with a message if one is not valid.")
	f.line("[mpiexec](mpiexec.md) and the [compiler wrappers](compiling.md) list their own.\n")
	f.line("| Variable | Default | Meaning |\n|---|---|---|")
	for _, s := range settings.All {
		f.line("| `%s` | %d | %s |", s.Name, s.Default, s.Meaning)
	}
	for _, s := range settings.AllText {
		f.line("| `%s` | %s | %s |", s.Name, s.Default, s.Meaning)
	}
	return f
}

func functionsPage(table *api.API) *file {
	f := newManualPage("docs/functions.md", "Functions")
	f.line("Each of these exists in C and Fortran, as `MPI_` and `PMPI_`. A `*` marks one that also has a large-count")
	f.line("`_c` form in C. [Behaviour and limits](behaviour.md) says what is missing.")
	sections := map[string][]string{}
	var order []string
	for _, function := range table.Functions {
		if sections[function.Section] == nil {
			order = append(order, function.Section)
		}
		name := "`" + function.Name + "`"
		if function.HasLarge() {
			name += `\*`
		}
		sections[function.Section] = append(sections[function.Section], name)
	}
	for _, section := range order {
		f.line("\n## %s\n\n%s", section, strings.Join(sections[section], ", "))
	}
	f.line("\n## Language interoperability\n")
	f.line("C has `_c2f` and `_f2c` for statuses and for every kind of handle above. Fortran has `F_sync_reg` and the")
	f.line("predefined attribute functions, and the `mpi` module has `Sizeof`.")
	return f
}
