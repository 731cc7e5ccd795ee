package main

import (
	"fmt"
	"slices"
	"strings"

	"dunlin/core/version"
	"dunlin/tools/api"
)

// fortranConstants writes declarations that are valid in both fixed and free form.
func fortranConstants(f *file, table *api.API, a abi) {
	parameter := func(name string, value int64) {
		f.line("      INTEGER MPI_%s\n      PARAMETER (MPI_%s=%d)", name, name, int32(value))
	}
	parameter("VERSION", version.MPI)
	parameter("SUBVERSION", version.MPISub)
	for _, set := range table.Sets {
		for _, c := range set.Constants {
			value := c.Values[a.name]
			// Fortran's addresses are variables, and it has no tool interface.
			if !value.Unnamed && set.Name != "Address" && !strings.HasPrefix(c.Name, "T_") && c.Name != "DISPLACEMENT_CURRENT" {
				parameter(c.Name, value.Fortran)
			}
		}
	}
	f.WriteString(text(a.name + ".inc"))
}

func fortranInclude(table *api.API, a abi) *file {
	f := &file{path: "include/mpif.h"}
	f.line("! %s", notice)
	fortranConstants(f, table, a)
	for _, function := range table.Functions {
		if function.Returns != nil {
			names := strings.ToUpper(fmt.Sprintf("MPI_%s, PMPI_%[1]s", function.Name))
			f.line("      %s %s\n      EXTERNAL %[2]s", strings.ToUpper(function.Returns.Fortran), names)
		}
	}
	return f
}

func fortranModule(table *api.API, a abi) *file {
	f := &file{path: "fortran/mpi_gen.f90"}
	f.line("! %s\nmodule mpi\n      implicit none", notice)
	fortranConstants(f, table, a)
	f.line("\n%s\n  interface", text("module.f90"))
	for _, prefix := range []string{"MPI_", "PMPI_"} {
		for _, function := range table.Functions {
			fortranInterface(f, prefix+function.Name, &function)
		}
	}
	f.line("  end interface\nend module mpi")
	return f
}

// fortranInterface leaves out INTENT: the standard does not require it here, and it would make
// compilers reject or miscompile old programs that reuse their arguments.
func fortranInterface(f *file, name string, function *api.Function) {
	params := slices.DeleteFunc(slices.Clone(function.Params), func(p api.Param) bool { return !inFortran(p) })
	variadic := slices.ContainsFunc(function.Params, func(p api.Param) bool { return p.Kind.C == "..." })
	unit := "subroutine"
	if function.Returns != nil {
		unit = "function"
	} else if !variadic { // the standard gives such a function no error code in Fortran
		params = append(params, api.Param{Name: "ierror", Kind: api.Kind{Fortran: api.Integer}})
	}
	var names []string
	for i, p := range params {
		if i%4 == 3 {
			p.Name = "&\n        " + p.Name
		}
		names = append(names, p.Name)
	}
	f.line("    %s %s(%s)\n      import\n      implicit none", unit, name, strings.Join(names, ", "))
	if function.Returns != nil {
		f.line("      %s :: %s", function.Returns.Fortran, name)
	}
	for _, p := range params {
		shape := ""
		switch {
		case p.Kind.Fortran == api.Choice:
			f.line("      !GCC$ ATTRIBUTES NO_ARG_CHECK :: %s", p.Name)
			shape = "(*)"
		case p.Kind.Codec == api.Status && p.Array:
			shape = "(MPI_STATUS_SIZE, *)"
		case p.Kind.Codec == api.Status:
			shape = "(MPI_STATUS_SIZE)"
		case p.Kind.Texts != "":
			shape = p.Kind.Texts
		case p.Kind.Name == "range":
			shape = "(3, *)"
		case p.Array && p.Kind.Codec != api.String:
			shape = "(*)"
		case p.Kind.Name == "pointer": // an integer or a C_PTR
			f.line("      !GCC$ ATTRIBUTES NO_ARG_CHECK :: %s", p.Name)
		}
		f.line("      %s :: %s%s", p.Kind.Fortran, p.Name, shape)
	}
	f.line("    end %s", unit)
}
