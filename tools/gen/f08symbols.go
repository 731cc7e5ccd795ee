package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dunlin/tools/api"
)

// f08Symbols says what the programs that use an ABI's mpi_f08 import.
type f08Symbols struct {
	descriptors bool        // and large-count forms
	respelt     bool        // Dunlin's own module may be compiled with -fno-underscoring or -fsecond-underscore
	profiling   []string    // what may stand for the "mpi" or "mpix" at the start of a procedure's name
	constants   []string    // the formats of a handle's symbols
	misspelt    []string    // a symbol, and the entry point that it stands for
	typeModules []string    // that define the handles and the status
	types       [][3]string // any others: the module, the full name and the size
}

var (
	mpichSymbols = f08Symbols{
		descriptors: true,
		respelt:     true,
		profiling:   []string{"p%s", "p%sr"},
		constants:   []string{"__mpi_f08_compile_constants_MOD_mpi_%s", "mpi_f08_compile_constants_mp_mpi_%s_"},
		typeModules: []string{"mpi_f08_types", "mpi_constants"},
		types: [][3]string{
			{"mpi_f08_types", "mpi_f08_types_Mpix_stream", "sizeof(MPI_Fint)"},
			{"mpi_constants", "mpi_constants_Mpix_stream", "sizeof(MPI_Fint)"},
			{"mpi_c_interface_types", "mpi_c_interface_types_C_status", "sizeof(MPI_Status)"},
			{"mpi_c_interface_types", "__iso_c_binding_C_ptr", "sizeof(void *)"},
			{"mpi_c_interface_types", "__iso_c_binding_C_funptr", "sizeof(void *)"},
		},
	}
	openMPISymbols = f08Symbols{
		misspelt:    []string{"pmpi_ineighbor_alltoallv_init_f08_, pmpi_neighbor_alltoallv_init_"},
		profiling:   []string{"p%s"},
		constants:   []string{"__mpi_f08_types_MOD_mpi_%s", "ompi_f08_mpi_%s"},
		typeModules: []string{"mpi_f08_types", "mpi_types"},
		types: [][3]string{
			{"mpi_f08_types", "__iso_c_binding_C_ptr", "sizeof(void *)"},
			{"mpi_f08_types", "__iso_c_binding_C_funptr", "sizeof(void *)"},
		},
	}
)

func (s f08Symbols) forms(function *api.Function) []fortranForm {
	forms := []fortranForm{{f08: true, descriptors: s.descriptors}}
	if s.descriptors && function.HasLarge() {
		forms = append(forms, fortranForm{f08: true, descriptors: true, large: true})
	}
	return forms
}

// names makes every symbol of a procedure an alias of target.
func (s f08Symbols) names(f *file, prefix, specific, target string) {
	spellings := []string{strings.ToLower(specific)}
	if name, ts, large := strings.Cut(spellings[0], "_c_f08"); large { // as MPICH 4.0 had it
		spellings = append(spellings, name+"_f08"+ts+"_large")
	}
	var aliases []string
	for _, spelling := range spellings {
		for _, format := range append([]string{"%s"}, s.profiling...) {
			if symbol := fmt.Sprintf(format, prefix) + "_" + spelling + "_"; symbol != target {
				aliases = append(aliases, fmt.Sprintf("WEAK_ALIAS(%s, %s);", symbol, target))
			}
		}
	}
	if s.respelt && prefix == "mpi" {
		aliases = append(aliases, fmt.Sprintf("OTHER_UNDERSCORES(mpi_%s, %s);", spellings[0], target))
	}
	f.line("%s", strings.Join(aliases, " "))
}

// sharesEntry reports whether mpif.h's entry point serves a form, since a handle is laid out as an integer.
func sharesEntry(function *api.Function, form fortranForm) bool {
	return !function.Has("front") && !form.large && !slices.ContainsFunc(function.Params, func(p api.Param) bool {
		return form.describes(p) || p.Kind.F08 != "" && p.Kind.Fortran == api.Choice
	})
}

func f08Aliases(f *file, table *api.API, a abi) {
	f.line("")
	for _, names := range a.f08.misspelt {
		f.line("WEAK_ALIAS(%s);", names)
	}
	for _, function := range f08Functions(table) {
		if form := a.f08.forms(function)[0]; sharesEntry(function, form) {
			a.f08.names(f, "mpi", specificName(function, form), "pmpi_"+strings.ToLower(function.Name)+"_")
		}
	}
}

// f08Extension names an extension in both ways, since the table does not say which have a buffer.
func f08Extension(f *file, e api.Extension, a abi) {
	name, ok := strings.CutPrefix(strings.ToLower(e.Name), "mpix_")
	if !ok || !a.fortran {
		return
	}
	target := "fortran_mpix_" + strings.TrimSuffix(name, "_c")
	if e.Answer == api.Renamed {
		target = "pmpi_" + name + "_"
	}
	f.line("CASED_NAMES(%s, %s);", e.Name, target)
	a.f08.names(f, "mpix", name+"_f08", target)
	if a.f08.descriptors {
		a.f08.names(f, "mpix", name+"_f08ts", target)
	}
}

// f08Entries writes the entry points that only mpi_f08 has, and the data of an ABI's modules.
func f08Entries(table *api.API, a abi) *file {
	f := newCFile("capi/" + a.name + "/f08_gen.c")
	f.line("#include \"fortran/sentinels.h\"\n#include \"fortran/vtab.h\"\n#include \"capi/front/call.h\"")
	if a.f08.descriptors {
		f.line("#include \"descriptor.h\"")
	}
	core := coreFunctions(table)
	for _, function := range f08Functions(table) {
		for _, form := range a.f08.forms(function) {
			if sharesEntry(function, form) {
				continue
			}
			symbol := "pmpi_" + strings.ToLower(specificName(function, form)) + "_"
			if function.Has("front") {
				f08Forwarder(f, symbol, function, form)
				f.line("CASED_NAMES(MPI_%s, %s);", function.Name, symbol)
			} else {
				fortranEntry(f, symbol, function, slices.Index(core, function), form)
			}
			a.f08.names(f, "mpi", specificName(function, form), symbol)
		}
	}
	f.line("")
	for _, c := range handleConstants(table, a) {
		for _, format := range a.f08.constants {
			f.line("const MPI_Fint "+format+" = %d;", strings.ToLower(c.Name), int32(c.Values[a.name].Fortran))
		}
	}
	f.line("")
	types := slices.Clone(a.f08.types)
	for _, module := range a.f08.typeModules {
		types = append(types, [3]string{module, module + "_Mpi_status", "sizeof(MPI_Status)"})
		for _, set := range api.HandleSets {
			types = append(types, [3]string{module, module + "_Mpi_" + strings.ToLower(set), "sizeof(MPI_Fint)"})
		}
	}
	for _, t := range types {
		f.line("DERIVED_TYPE(%s, %d);", strings.Join(t[:], ", "), typeHash(t[1]))
	}
	return f
}

// typeHash returns the number by which gfortran knows a type at run time.
func typeHash(name string) uint32 {
	var hash uint32
	for _, c := range []byte(name) {
		hash = hash*65599 + uint32(c)
	}
	return hash % 100_000_000
}

// f08Forwarder calls the procedure that fortran/local.c has for a function.
func f08Forwarder(f *file, symbol string, function *api.Function, form fortranForm) {
	var params, arguments, lengths []string
	for _, p := range form.params(function) {
		argument := p.Name
		if p.Name == ierror.Name {
			argument = "ierror ? ierror : &(MPI_Fint){0}"
		} else if form.describes(p) {
			argument = wrap("f08_address", p.Name)
		} else if p.Kind.Codec == api.String {
			lengths = append(lengths, p.Name+"_length")
		}
		params, arguments = append(params, "void *"+p.Name), append(arguments, argument)
	}
	for _, length := range lengths {
		params, arguments = append(params, "int "+length), append(arguments, length)
	}
	list, returns, verb := cmp.Or(strings.Join(params, ", "), "void"), "void", ""
	if function.Returns != nil {
		returns, verb = function.Returns.C, "return "
	}
	target := "pmpi_" + strings.ToLower(function.Name) + "_"
	f.line("\n%s %s(%s);", returns, target, list)
	f.line("%s %s(%s) { %s%s(%s); }", returns, symbol, list, verb, target, strings.Join(arguments, ", "))
}
