package main

import (
	"slices"
	"strings"

	"dunlin/fabric/sys/settings"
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
	f.line("    DUNLIN_DEBUG=1 mpiexec -n 4 ./solver   # set one for every rank\n    dunlin info                            # show the values in force\n")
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
	f.line("`_c` form in C. Only C has the [tool interface](tools-interface.md). [Behaviour and limits](behaviour.md) has what the standard leaves open.")
	f.line("\n    dunlin info ./solver   # does Dunlin have every function that this program calls?")
	sections := map[string][]string{}
	var order []string
	for _, function := range table.InC() {
		if function.Has("only") {
			continue
		}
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
	f.line("C has `_toint` and `_fromint` for every kind of handle above. Except in the standard ABI, it also has `_c2f` and")
	f.line("`_f2c` for those and for statuses. Fortran has `F_sync_reg` and the predefined attribute functions, and the `mpi`")
	f.line("module has `Sizeof`.")
	listExtensions(f, table)
	return f
}

func listExtensions(f *file, table *api.API) {
	f.line("\n## Vendors' extensions\n")
	f.line("These resolve in the ABIs whose vendors have them, so that programs load. Dunlin's headers do not declare them.")
	for _, group := range []struct {
		meaning string
		answers []api.Answer
	}{
		{"These work, as the standard's functions without the `X`", []api.Answer{api.Renamed}},
		{`These answer "no"`, []api.Answer{api.Lacks, api.Denies}},
		{"These fail with `MPI_ERR_UNSUPPORTED_OPERATION` and their name, through the error handler", []api.Answer{api.Refused}},
	} {
		var names []string
		for _, e := range table.Extensions {
			if slices.Contains(group.answers, e.Answer) {
				names = append(names, "`"+e.Name+"`")
			}
		}
		slices.Sort(names)
		f.line("\n%s: %s.", group.meaning, strings.Join(slices.Compact(names), ", "))
	}
}
