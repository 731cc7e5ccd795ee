package main

import (
	"cmp"
	"slices"

	"dunlin/core/diag"
	"dunlin/tools/api"
)

// glossary writes the words with which a rank's diagnosis page describes its calls.
func glossary(table *api.API) *file {
	f := newGoFile("capi/bind/glossary_gen.go", "bind")
	f.line("const functionGlossary = \"\" +")
	used := map[string]bool{}
	for number, function := range coreFunctions(table) {
		var params []string
		for _, p := range function.Params {
			if isNoted(p) {
				used[p.Kind.Set] = true
				p.Name += ":" + notedKind(p.Kind)
			}
			params = append(params, p.Name)
		}
		f.line("%q +", diag.FunctionLine(number, "MPI_"+function.Name, params))
	}
	f.line("\"\"\n\nvar namedConstants = []namedConstant{")
	for _, set := range table.Sets {
		for _, c := range set.Constants {
			if used[set.Name] {
				f.line("{set%s, %q, %d, %q},", set.Name, notedKind(api.Kind{Set: set.Name}), c.Values[api.Standard].C, c.FullName)
			}
		}
	}
	f.line("}")
	return f
}

// isNoted reports whether a parameter's value goes on the page: it is in the frame in every language, and
// means something without a look at the program's memory.
func isNoted(p api.Param) bool {
	if p.Array || byAddress(p) || !inFortran(p) || p.Kind.Codec == api.Status {
		return false
	}
	return p.Kind.Codec == api.Buffer || fortranWidth(p.Kind) > 0 && !p.Kind.Raw
}

func notedKind(kind api.Kind) string {
	switch {
	case kind.Codec == api.Buffer:
		return diag.KindAddress
	case slices.Contains(api.HandleSets, kind.Set):
		return diag.KindHandle
	}
	return cmp.Or(kind.Set, "Number")
}
