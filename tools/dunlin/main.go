// Dunlin swaps the library in under any launcher, and tells what it can run. See docs/dunlin.md.
package main

import (
	"fmt"
	"os"
	"strings"

	"dunlin/core/version"
	"dunlin/tools/mpiexec/proc"
)

const usage = `Usage:
  dunlin exec PROGRAM [ARGUMENT...]   run a program on Dunlin, whichever MPI it was built against:
                                      srun --mpi=pmi2 dunlin exec lmp -in melt.in
  dunlin info                         show the version, the ABIs, the settings and the fabrics
  dunlin info BINARY                  tell whether a program or shared library runs on Dunlin
  dunlin status [--json] [PID]        show what each rank of your running jobs is doing
  dunlin --version

The exit status of info:
  0  all is well                      3  it loads, but some functions fail if they are called
  1  it does not run on Dunlin        4  it uses no MPI
  2  there is no telling, or the command line is wrong
`

// The exit statuses, but for those of a failed exec.
const (
	statusGood          = 0
	statusBad           = 1
	statusUnknown       = 2
	statusFailsIfCalled = 3
	statusNoMPI         = 4
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, usage)
		return statusUnknown
	}
	command, operands := args[0], args[1:]
	if command == "info" || command == "status" {
		if err := proc.CheckDescriptors(proc.StartDescriptors); err != nil {
			return fail(statusUnknown, "%s", proc.Explain(err))
		}
	}
	switch command {
	case "help", "--help", "-h":
		fmt.Print(usage)
		return statusGood
	case "version", "--version":
		fmt.Println("dunlin (Dunlin)", version.Dunlin)
		return statusGood
	case "status":
		return showStatus(operands)
	case "explain":
		return explainEnding()
	case "exec", "info":
	default:
		return misuse("%q is not a command: there are exec, info and status", command)
	}

	if len(operands) > 0 && strings.HasPrefix(operands[0], "-") {
		switch operands[0] {
		case "--":
			operands = operands[1:]
		case "--help", "-h":
			return run(operands)
		default:
			return misuse("%s takes no flags, so put the launcher's before dunlin, and the program's after its name: %s", command, operands[0])
		}
	}
	switch {
	case command == "exec" && len(operands) == 0:
		return misuse("exec needs a program")
	case command == "exec":
		return execProgram(operands)
	case len(operands) == 0:
		return showInstallation()
	case len(operands) == 1:
		return showBinary(operands[0])
	}
	return misuse("info takes one binary, not %d", len(operands))
}

func misuse(format string, args ...any) int {
	return fail(statusUnknown, format+" (see dunlin --help)", args...)
}

func fail(status int, format string, args ...any) int {
	fmt.Fprintf(os.Stderr, "dunlin: "+format+"\n", args...)
	return status
}
