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
	f.line("sets\n)\n\nconst (")
	for i, c := range limits(table) {
		f.line("%s = %d", limitName(c.Name), i)
	}
	f.line("limits = %d\n)\n\nvar abis = []*abi{", len(limits(table)))
	for _, a := range abis {
		f.line("{name: %q, handleSize: %d, longestKey: %d, status: %sStatus,", a.name, a.handleSize, a.longestKey, a.name)
		predefinedHandles(f, table, a)
		f.line("numbers: translations{")
		translations(f, table, a, "in", inward)
		translations(f, table, a, "out", outward)
		f.line("},\nlimits: [limits]int{")
		for _, c := range limits(table) {
			f.line("%s: %d,", limitName(c.Name), c.Values[a.name].C)
		}
		f.line("},\n},")
	}
	f.line("}\n\n// nulls has the core's null handle for each set that has one.\nvar nulls = [sets]int64{\nsetKeyval: std.KEYVAL_INVALID,")
	for _, name := range api.HandleSets {
		f.line("set%s: std.%s_NULL,", name, strings.ToUpper(name))
	}
	f.line("}")
	return f
}

// limits returns the MPI_MAX_ constants.
func limits(table *api.API) (found []api.Constant) {
	for _, set := range table.Sets {
		for _, c := range set.Constants {
			if strings.HasPrefix(c.Name, "MAX_") {
				found = append(found, c)
			}
		}
	}
	return found
}

// limitName turns MAX_INFO_VAL into maxInfoVal.
func limitName(name string) string {
	return "max" + api.CamelCase(strings.ToLower(strings.TrimPrefix(name, "MAX_")))
}

// predefinedHandles lists those that a frame can hold by value, unless they are addresses.
func predefinedHandles(f *file, table *api.API, a abi) {
	if a.objectSizes != nil {
		return
	}
	f.line("predefined: []predefinedHandle{")
	for _, set := range table.Sets {
		if !api.IsHandleSet(set.Name) || set.Name == "File" {
			continue
		}
		for _, c := range set.Constants {
			if from, to := inward(c.Values[a.name], c.Values[api.Standard].C); from != "" {
				for value := range strings.SplitSeq(from, ", ") {
					f.line("{%s, %s}, // %s", value, to, c.Name)
				}
			}
		}
	}
	f.line("},")
}

// number returns a constant's value in C, or in Fortran if C's is an address.
func number(v api.Value) int32 {
	if v.Objects != nil {
		return int32(v.Fortran)
	}
	return int32(v.C)
}

// A direction gives the cases that translate one constant, or "" if there are none.
type direction func(v api.Value, core int64) (from, to string)

func inward(v api.Value, core int64) (from, to string) {
	if v.Unnamed && !v.Extension {
		return "", ""
	}
	from = fmt.Sprint(number(v))
	for _, other := range append([]int64{v.Fortran}, v.Synonyms...) {
		if int32(other) != number(v) {
			from += fmt.Sprint(", ", int32(other))
		}
	}
	return from, fmt.Sprint(core)
}

func outward(v api.Value, core int64) (from, to string) {
	if v.Absent {
		return "", ""
	}
	return fmt.Sprint(core), fmt.Sprint(number(v))
}

func translations(f *file, table *api.API, a abi, field string, cases direction) {
	f.line("%s: [sets]translation{", field)
	for _, set := range table.Sets {
		if set.Name == "Number" { // unrelated values, which no parameter takes
			continue
		}
		f.line("set%s: func(value int64) (int64, bool) {\nswitch value {", set.Name)
		seen := map[string]bool{"": true}
		for _, c := range set.Constants {
			if from, to := cases(c.Values[a.name], c.Values[api.Standard].C); !seen[from] {
				seen[from] = true
				f.line("case %s: // %s\nreturn %s, true", from, c.Name, to)
			}
		}
		f.line("}\nreturn value, false\n},")
	}
	f.line("},")
}
