package main

import (
	"fmt"
	"slices"
	"strings"

	"dunlin/tools/api"
)

// frontEnd writes the generated part of an ABI's library: the entry points, any predefined objects,
// and the vendors' extensions.
func frontEnd(table *api.API, a abi) *file {
	f := newCFile("capi/" + a.name + "/front_gen.c")
	f.line("#include \"capi/front/entries_gen.h\"\n#include \"extension.h\"")
	if a.fortran {
		f.line("#include \"fortran/entries_gen.h\"")
		f08Aliases(f, table, a)
	}
	if a.objectSizes != nil {
		objects(f, table, a)
	}
	f.line("")
	for _, e := range table.Extensions {
		if slices.Contains(e.ABIs, a.name) {
			extension(f, e, a.fortran && strings.HasPrefix(e.Name, "MPIX_") && !strings.HasSuffix(e.Name, "_c"))
			f08Extension(f, e, a)
		}
	}
	return f
}

// objects defines the objects whose addresses are predefined handles. Each holds only its number in Fortran.
func objects(f *file, table *api.API, a abi) {
	var all []string
	for _, set := range table.Sets {
		if !api.IsHandleSet(set.Name) {
			continue
		}
		f.line("\nstruct predefined_%s { _Alignas(32) int number; char unused[%d - sizeof(int)]; };", set.Name, a.objectSizes[set.Name])
		var numbered []string
		for _, c := range set.Constants {
			value := c.Values[a.name]
			for i, symbol := range value.Objects {
				if entry := fmt.Sprintf("{(uintptr_t)&%s, %#x}", symbol, c.Values[api.Standard].C); !slices.Contains(all, entry) {
					all = append(all, entry)
					f.line("struct predefined_%s %s = {.number = %d};", set.Name, symbol, value.Fortran)
					if i == 0 {
						numbered = append(numbered, fmt.Sprintf("[%d] = &%s", value.Fortran, symbol))
					}
				}
			}
		}
		f.line("void *const numbered_%s[FORTRAN_HANDLES] = {\n    %s,\n};", set.Name, strings.Join(numbered, ",\n    "))
	}
	f.line("\nconst struct frame_object predefined_objects[] = {\n    %s,\n};", strings.Join(all, ",\n    "))
	f.line("const size_t predefined_object_count = %d;", len(all))
}

// extension uses the macros of capi/front/extension.h.
func extension(f *file, e api.Extension, fortran bool) {
	lower := strings.ToLower(e.Name)
	names := lower + ", " + strings.ToUpper(e.Name)
	var inC, inFortran string
	switch e.Answer {
	case api.Lacks, api.Denies:
		macro := strings.ToUpper(string(e.Answer))
		inC, inFortran = fmt.Sprintf("%s(%s)", macro, e.Name), fmt.Sprintf("FORTRAN_%s(%s)", macro, names)
	case api.Renamed:
		inC = fmt.Sprintf("EXTENSION_NAMES(%s, P%s)", e.Name, strings.Replace(e.Name, "X", "", 1))
		inFortran = fmt.Sprintf("FORTRAN_EXTENSION_NAMES(%s, p%s_)", names, strings.Replace(lower, "x", "", 1))
	case api.Refused:
		inC = fmt.Sprintf("REFUSED(%s, MPI_COMM_NULL, void)", e.Name)
		inFortran = fmt.Sprintf("FORTRAN_REFUSED(%s, %s, MPI_COMM_NULL, %s)", e.Name, names, unusedParams(0, e.Arguments, "MPI_Fint *ierror"))
		if e.Comm >= 0 {
			inC = fmt.Sprintf("REFUSED(%s, comm, %s)", e.Name, unusedParams(0, e.Comm, "MPI_Comm comm"))
			inFortran = fmt.Sprintf("FORTRAN_REFUSED(%s, %s, C_HANDLE(Comm, *comm), %s, %s)", e.Name, names,
				unusedParams(0, e.Comm, "const MPI_Fint *comm"), unusedParams(e.Comm+1, e.Arguments, "MPI_Fint *ierror"))
		}
	}
	f.line("%s;", inC)
	if fortran {
		f.line("%s;", inFortran)
	}
}

// unusedParams declares the parameters from one position up to another, and then the last.
func unusedParams(from, to int, last string) string {
	var params strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&params, "UNUSED void *a%d, ", i)
	}
	return params.String() + last
}
