// Abicheck holds one C header against another that should describe the same binary interface.
// For each name that ours declares, it compares constants' values, types' layouts and functions'
// prototypes. It fails if any differ, and lists the names that theirs lacks.
//
// Usage: abicheck [-except NAME,...] OURS.h THEIRS.h
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run returns the exit status, as diff does: 1 for differences and 2 for trouble.
func run(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("abicheck", flag.ContinueOnError)
	flags.SetOutput(stderr)
	except := flags.String("except", "", "comma-separated `names` that may differ")
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: abicheck [-except NAME,...] OURS.h THEIRS.h")
		flags.PrintDefaults()
	}
	if flags.Parse(args) != nil {
		return 2
	}
	if flags.NArg() != 2 {
		flags.Usage()
		return 2
	}
	report, err := compareFiles(flags.Arg(0), flags.Arg(1), strings.Split(*except, ",")...)
	if err != nil {
		fmt.Fprintln(stderr, "abicheck:", err)
		return 2
	}
	report.print(stdout)
	if len(report.different) > 0 {
		return 1
	}
	return 0
}
