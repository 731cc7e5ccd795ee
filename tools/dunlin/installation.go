package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"dunlin/core/version"
	"dunlin/fabric/choice"
	"dunlin/fabric/sys/settings"
	"dunlin/fabric/tcp"
	"dunlin/tools/dunlin/inspect"
	"dunlin/tools/swap"
)

// showInstallation is `dunlin info`. It fails if anything that it shows would stop a job.
func showInstallation() int {
	prefix, err := swap.Prefix()
	if err != nil {
		return fail(statusUnknown, "%v", err)
	}
	fmt.Printf("Dunlin %s, for MPI %d.%d, built with %s for %s\n", version.Dunlin, version.MPI, version.MPISub, runtime.Version(), runtime.GOARCH)
	fmt.Printf("Installed in %s\n", prefix)

	problems := showABIs(prefix)
	problems = append(problems, showSettings()...)
	showFabrics()
	if len(problems) == 0 {
		return statusGood
	}
	fmt.Println("\nProblems")
	for _, problem := range problems {
		fmt.Printf("  %v\n", problem)
	}
	return statusBad
}

func showABIs(prefix string) (problems []error) {
	fmt.Println("\nABIs")
	table := newTable()
	defer table.Flush()
	for _, abi := range inspect.ABIs(prefix) {
		state := "installed"
		if !abi.Present {
			state = "MISSING"
			problems = append(problems, fmt.Errorf("the installed tree is incomplete: it has no %s", abi.Path))
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", abi.Name, state, strings.Join(abi.Sonames, " "))
	}
	if _, err := os.Stat(filepath.Join(prefix, "lib", swap.CoreLibrary)); err != nil {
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
	show := func(name string, value, byDefault any, err error) {
		state := fmt.Sprint("set; the default is ", byDefault)
		if err != nil {
			problems = append(problems, err)
			value, state = strconv.Quote(os.Getenv(name)), "BAD"
			if os.Getenv(name) == "" {
				value, state = "-", "BAD, in Intel MPI's variable"
			}
		} else if strings.TrimSpace(os.Getenv(name)) == "" {
			state = "default"
			if value == "" {
				value = byDefault
			} else if value != byDefault {
				state = "from Intel MPI's variable"
			}
		}
		fmt.Fprintf(table, "  %s\t%v\t%s\n", name, value, state)
	}
	for _, setting := range settings.All {
		read := setting.Read
		if setting == settings.Debug {
			read = settings.DebugLevel
		}
		value, err := read(os.Getenv)
		show(setting.Name, value, setting.Default, err)
	}
	for _, setting := range settings.AllText {
		show(setting.Name, setting.Read(os.Getenv), strings.ReplaceAll(setting.Default, "`", ""), checkText(setting))
	}
	return problems
}

// checkText has the library judge a setting. The others are hidden, since it stops at the first fault.
func checkText(setting settings.Text) (err error) {
	getenv := func(name string) string {
		if name != setting.Name && strings.HasPrefix(name, "DUNLIN_") {
			return ""
		}
		return os.Getenv(name)
	}
	if setting == settings.Fabrics {
		_, err = choice.Read(getenv)
	} else if setting.Read(getenv) != "" {
		_, err = tcp.ReadConfig(getenv)
	}
	return err
}

func showFabrics() {
	fmt.Println("\nFabrics")
	table := newTable()
	defer table.Flush()
	for _, fabric := range choice.Survey(os.Getenv) {
		state := "not usable"
		if fabric.Usable {
			state = "usable"
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", fabric.Name, state, fabric.Why)
	}
}
