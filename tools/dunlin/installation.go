package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"dunlin/core/settings"
	"dunlin/core/version"
	"dunlin/tools/dunlin/inspect"
	"dunlin/tools/swap"
)

// showInstallation is `dunlin info`. It fails if anything that it shows would stop a job.
func showInstallation() int {
	folder, err := swap.Libraries()
	if err != nil {
		return fail(statusUnknown, "%v", err)
	}
	fmt.Printf("Dunlin %s, for MPI %d.%d, built with %s for %s\n", version.Dunlin, version.MPI, version.MPISub, runtime.Version(), runtime.GOARCH)
	fmt.Printf("Installed in %s\n", filepath.Dir(folder))

	problems := showABIs(folder)
	problems = append(problems, showSettings()...)
	if len(problems) == 0 {
		return statusGood
	}
	fmt.Println("\nProblems")
	for _, problem := range problems {
		fmt.Printf("  %v\n", problem)
	}
	return statusBad
}

func showABIs(folder string) (problems []error) {
	fmt.Println("\nABIs")
	table := newTable()
	defer table.Flush()
	for _, abi := range inspect.ABIs(folder) {
		state := "installed"
		if !abi.Present {
			state = "MISSING"
			problems = append(problems, fmt.Errorf("the installed tree is incomplete: it has no %s", abi.Path))
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", abi.Name, state, strings.Join(abi.Sonames, " "))
	}
	if _, err := os.Stat(filepath.Join(folder, "libdunlin.so")); err != nil {
		problems = append(problems, fmt.Errorf("the installed tree is incomplete: %w", err))
	}
	if _, err := swap.Setting(""); err != nil {
		problems = append(problems, err)
	}
	return problems
}

func showSettings() (problems []error) {
	fmt.Println("\nSettings")
	table := newTable()
	defer table.Flush()
	for _, setting := range settings.All {
		text := os.Getenv(setting.Name)
		value, err := setting.Read(os.Getenv)
		switch {
		case err != nil:
			problems = append(problems, err)
			fmt.Fprintf(table, "  %s\t%q\tBAD\n", setting.Name, text)
		case strings.TrimSpace(text) == "":
			fmt.Fprintf(table, "  %s\t%v\tdefault\n", setting.Name, value)
		default:
			fmt.Fprintf(table, "  %s\t%v\tset; the default is %v\n", setting.Name, value, setting.Default)
		}
	}
	return problems
}
