package main

import (
	"fmt"
	"strings"

	"dunlin/tools/api"
)

// dialects writes, for capi/bind, the translation between each ABI's values and the core's.
func dialects(table *api.API) *file {
	f := newGoFile("capi/bind/dialects_gen.go", "bind")
	f.line("import \"dunlin/core/std\"\n\nconst (\nnoSet set = iota")
	for _, set := range table.Sets {
		f.line("set%s", set.Name)
	}
	f.line("sets\n)\n\nvar dialects = []*dialect{")
	for _, a := range abis {
		f.line("{name: %q, handleSize: %d, status: %sStatus{},", a.name, a.handleSize, a.name)
		translations(f, table, a, "in", func(c api.Constant, v api.Value) (string, string) {
			from := fmt.Sprint(int32(v.C))
			if v.Fortran != v.C {
				from += fmt.Sprint(", ", int32(v.Fortran))
			}
			return from, fmt.Sprint(c.Values[api.Standard].C)
		})
		translations(f, table, a, "out", func(c api.Constant, v api.Value) (string, string) {
			return fmt.Sprint(c.Values[api.Standard].C), fmt.Sprint(int32(v.C))
		})
		f.line("limit: func(name string) int {\nswitch name {")
		for _, set := range table.Sets {
			for _, c := range set.Constants {
				if strings.HasPrefix(c.Name, "MAX_") {
					f.line("case %q:\nreturn %d", c.Name, c.Values[a.name].C)
				}
			}
		}
		f.line("}\nreturn 0\n},\n},")
	}
	f.line("}\n\n// nulls has the core's null handle for each set that has one.\nvar nulls = [sets]int64{\nsetKeyval: std.KEYVAL_INVALID,")
	for _, name := range api.HandleSets {
		f.line("set%s: std.%s_NULL,", name, strings.ToUpper(name))
	}
	f.line("}")
	return f
}

func translations(f *file, table *api.API, a abi, direction string, pair func(api.Constant, api.Value) (from, to string)) {
	f.line("%s: [sets]translation{", direction)
	for _, set := range table.Sets {
		if set.Name == "Number" { // unrelated values, which no parameter takes
			continue
		}
		f.line("set%s: func(value int64) (int64, bool) {\nswitch value {", set.Name)
		seen := map[string]bool{}
		for _, c := range set.Constants {
			if from, to := pair(c, c.Values[a.name]); !seen[from] && !c.Values[a.name].Private {
				seen[from] = true
				f.line("case %s: // %s\nreturn %s, true", from, c.Name, to)
			}
		}
		f.line("}\nreturn value, false\n},")
	}
	f.line("},")
}
