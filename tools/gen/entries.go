package main

import (
	"fmt"
	"slices"
	"strings"

	"dunlin/tools/api"
)

// coreFunctions returns the functions that enter the core. Their positions are their numbers.
func coreFunctions(table *api.API) (functions []*api.Function) {
	for i := range table.Functions {
		if !table.Functions[i].Has("front") {
			functions = append(functions, &table.Functions[i])
		}
	}
	return functions
}

// coreFunctionsInC adds those that only C has. The others keep their numbers.
func coreFunctionsInC(table *api.API) []*api.Function {
	return coreFunctions(&api.API{Functions: table.InC()})
}

// cEntries writes the C entry points, which every front end compiles with its own types.
// Each only lays its arguments out in a frame.
func cEntries(table *api.API) *file {
	f := newCFile("capi/front/entries_gen.h")
	f.line("#include \"capi/front/sentinels.h\"\n#include \"capi/front/call.h\"")
	for number, function := range coreFunctionsInC(table) {
		if function.Has("removed") {
			f.line("\n#ifndef MPI_ABI_VERSION")
		} else if function.Has("only") {
			f.line("\n#ifdef ABI_IS_%s", strings.ToUpper(function.Options["only"]))
		}
		for _, large := range cForms(function) {
			binding := "FRAME_C"
			if large {
				binding = "FRAME_LARGE_C"
			}
			f.line("\n%s {\n%s", cPrototype(function, "PMPI_", large), beginCall)
			for i, p := range function.Params {
				if large || !p.LargeOnly {
					f.line("    call->args[%d] = (intptr_t)%s;", i, wrap(p.Kind.InC, p.Name))
				}
			}
			f.line("    return %s;\n}\nC_NAMES(%s);", enter(number, binding), cName(function, large))
		}
		if function.Has("removed") || function.Has("only") {
			f.line("#endif")
		}
	}
	return f
}

// fortranEntries writes the entry points that mpif.h and the mpi module call.
func fortranEntries(table *api.API) *file {
	f := newCFile("fortran/entries_gen.h")
	f.line("#include \"fortran/sentinels.h\"\n#include \"capi/front/call.h\"")
	for number, function := range coreFunctions(table) {
		name := strings.ToLower(function.Name)
		fortranEntry(f, "pmpi_"+name+"_", function, number, fortranForm{})
		f.line("FORTRAN_NAMES(%s, %s);\nCASED_NAMES(MPI_%s, pmpi_%[1]s_);", name, strings.ToUpper(name), function.Name)
		if slices.ContainsFunc(function.Params, func(p api.Param) bool { return p.Kind.Name == "pointer" }) {
			f.line("WEAK_ALIAS(pmpi_%s_cptr_, pmpi_%[1]s_); /* for a TYPE(C_PTR) */", name)
			f.line("FORTRAN_NAMES(%s_cptr, %s_CPTR);\nCASED_NAMES(MPI_%s_cptr, pmpi_%[1]s_);", name, strings.ToUpper(name), function.Name)
		}
	}
	return f
}

func fortranEntry(f *file, symbol string, function *api.Function, number int, form fortranForm) {
	var params, lengths, body, after []string
	for i, p := range function.Params {
		if !form.has(p) {
			continue
		}
		declaration, value := "void *"+p.Name, wrap(p.Kind.InFortran, p.Name)
		if form.f08 && p.Kind.F08 != "" && p.Kind.Fortran == api.Choice { // a buffer's address comes back
			value, after = p.Name, append(after, "\n    f08_returned("+p.Name+");")
		} else if form.describes(p) {
			body = append(body, fmt.Sprintf("struct frame_section %s_section;", p.Name))
			value = fmt.Sprintf("f08_buffer(%s, &%[1]s_section)", p.Name)
		}
		if width := form.width(p.Kind); width > 0 && !p.Array && !byAddress(p) && !p.Kind.Variable && p.Kind.Codec != api.Status {
			declaration, value = fmt.Sprintf("const int%d_t *%s", 8*width, p.Name), "*"+p.Name
			if p.Kind.Codec == api.Handle {
				value = fmt.Sprintf("C_HANDLE(%s, %s)", p.Kind.Set, value)
			}
		}
		params = append(params, declaration)
		body = append(body, fmt.Sprintf("call->args[%d] = (intptr_t)%s;", i, value))
		if p.Kind.Codec == api.String {
			// Compilers disagree on the width of a hidden length; all set the low half.
			body = append(body, fmt.Sprintf("call->lengths[%d] = %s_length;", len(lengths), p.Name))
			lengths = append(lengths, "int "+p.Name+"_length")
		}
	}
	params = append(append(params, "MPI_Fint *ierror"), lengths...)
	f.line("\nvoid %s(%s) {\n%s", symbol, strings.Join(params, ", "), beginCall)
	for _, statement := range body {
		f.line("    %s", statement)
	}
	f.line("    set_ierror(ierror, %s);%s\n}", enter(number, form.binding()), strings.Join(after, ""))
}

const beginCall = "    struct resident *resident = begin_call();\n    struct frame_call *call = resident->call;"

// enter returns the expression that makes a call whose frame is ready.
func enter(number int, binding string) string {
	return fmt.Sprintf("RUN_CALL(resident, call, %d, %s)", number, binding)
}

func wrap(function, argument string) string {
	if function == "" {
		return argument
	}
	return function + "(" + argument + ")"
}

func inFortran(p api.Param) bool { return p.Kind.Fortran != "" && !p.LargeOnly }

// fortranWidth returns the bytes of a numeric kind, or 0.
func fortranWidth(kind api.Kind) int {
	switch kind.Fortran {
	case api.Integer, api.Logical:
		return 4
	case api.AddressInteger, api.CountInteger, api.OffsetInteger:
		return 8
	}
	return 0
}
