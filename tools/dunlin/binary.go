package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"dunlin/tools/dunlin/inspect"
	"dunlin/tools/swap"
)

// showBinary is `dunlin info BINARY`.
func showBinary(name string) int {
	prefix, err := swap.Prefix()
	if err != nil {
		return fail(statusUnknown, "%v", err)
	}
	audit, err := swap.Setting("")
	if err != nil {
		return fail(statusUnknown, "%v", err)
	}
	path, err := find(name)
	if _, statErr := os.Stat(name); err != nil && statErr == nil {
		path, err = name, nil // a library need not be executable
	}
	if err != nil {
		return fail(statusUnknown, "cannot find %s on PATH or in the working directory", name)
	}
	report, err := inspect.Binary(path, inspect.ABIs(prefix), audit)
	if err != nil {
		return fail(statusUnknown, "%v", err)
	}

	fmt.Printf("%s: %s\n", report.Path, kindOf(report))
	showNeeds(report)
	showSymbols(report)
	status, verdict := judge(report)
	fmt.Printf("\n%s\n", verdict)
	for _, obstacle := range report.Obstacles {
		fmt.Printf("  %s\n", obstacle)
	}
	return status
}

func kindOf(r *inspect.Report) string {
	kind := "a shared library"
	if r.IsStatic {
		kind = "a statically linked program"
	} else if r.IsProgram {
		kind = "a program"
	} else if r.IsPython {
		kind = "a Python extension"
	}
	if r.Libraries > 0 {
		kind += fmt.Sprintf(" that loads %d libraries", r.Libraries)
	}
	return kind
}

func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

func showNeeds(r *inspect.Report) {
	shown := map[*inspect.ABI]bool{}
	for _, first := range r.Needs {
		if shown[first.ABI] {
			continue
		}
		shown[first.ABI] = true
		fmt.Printf("\nABI: %s\n", first.ABI.Name)
		table := newTable()
		for _, need := range r.Needs {
			if need.ABI == first.ABI {
				fmt.Fprintf(table, "  %s\tfor %s\n", need.Soname, need.File)
			}
		}
		table.Flush()
	}
}

func showSymbols(r *inspect.Report) {
	if len(r.Importers) == 0 || len(r.Needs) == 0 && (!r.IsProgram || len(r.Obstacles) > 0) {
		return
	}
	fmt.Println("\nMPI symbols")
	for _, importer := range r.Importers {
		missing := 0
		for _, names := range importer.Missing {
			missing += len(names)
		}
		fmt.Printf("  %s: %d of %d resolve\n", importer.File, importer.Symbols-missing, importer.Symbols)
		for _, binding := range []inspect.Binding{inspect.Address, inspect.BindNow, inspect.AtCall} {
			if names := importer.Missing[binding]; len(names) > 0 {
				fmt.Printf("    missing, and %s:\n      %s\n", consequence(r, binding), strings.Join(names, "\n      "))
			}
		}
	}
}

func consequence(r *inspect.Report, binding inspect.Binding) string {
	if why := whyBoundAtLoad(r, binding); why != "" {
		return "stop it from loading (" + why + ")"
	}
	return "fail only if called"
}

// whyBoundAtLoad is empty for a function that is looked up at its first call.
func whyBoundAtLoad(r *inspect.Report, binding inspect.Binding) string {
	switch {
	case binding == inspect.Address:
		return "data, or a function's address"
	case binding == inspect.BindNow:
		return "linked with BIND_NOW"
	case r.IsPython:
		return "Python opens extensions with RTLD_NOW"
	case os.Getenv("LD_BIND_NOW") != "":
		return "LD_BIND_NOW is set"
	}
	return ""
}

// isPlugIn reports whether it is a library that uses MPI but links none.
func isPlugIn(r *inspect.Report) bool {
	return !r.IsProgram && r.UsesMPI && len(r.Needs) == 0 && len(r.Obstacles) == 0
}

func judge(r *inspect.Report) (status int, verdict string) {
	atLoad, atCall := 0, 0
	for _, importer := range r.Importers {
		for binding, names := range importer.Missing {
			if whyBoundAtLoad(r, binding) == "" {
				atCall += len(names)
			} else {
				atLoad += len(names)
			}
		}
	}
	switch {
	case len(r.Obstacles) > 0:
		return statusBad, "It does not run on Dunlin."
	case !r.UsesMPI && r.IsStatic:
		return statusNoMPI, "It uses no MPI."
	case !r.UsesMPI:
		return statusNoMPI, "It links no MPI. If it opens one later, as Python does, ask about the module that it opens."
	case isPlugIn(r):
		return statusUnknown, "It calls MPI but links none, so the program that opens it decides the ABI. Ask about that program."
	case atLoad > 0:
		return statusBad, "It does not load on Dunlin, because symbols are missing."
	case atCall > 0 && r.IsProgram:
		return statusFailsIfCalled, "It runs on Dunlin, unless it calls a missing function."
	case atCall > 0:
		return statusFailsIfCalled, "It runs on Dunlin, unless it calls a missing function or is opened with RTLD_NOW."
	}
	return statusGood, "It runs on Dunlin: every MPI symbol resolves."
}
