package main

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/core/diag"
	"dunlin/core/site"
	"dunlin/fabric/sys/limit"
)

// explainEnding is for a dying rank that no launcher will report on. It runs `dunlin explain` with its
// diagnosis page as stdin, and waits.
func explainEnding() int {
	limit.AfterFunc(10*time.Second, func() { os.Exit(statusBad) })
	s, err := diag.NewReader(os.Stdin).Read()
	if err != nil {
		return misuse("explain is for the library's own use")
	}
	death := diag.Death{Status: -1, Signal: unix.Signal(s.Fault.Signal)}
	death.Host, _ = os.Hostname()
	death.AddSnapshot(s, new(site.Describer))
	how := "is exiting without calling MPI_Finalize"
	if death.Signal != 0 {
		how = "is being killed by " + diag.SignalText(death.Signal)
	}
	fmt.Fprintf(os.Stderr, "dunlin: rank %d (pid %d on %s) %s\n%v", s.Rank, s.PID, death.Host, how, death.Details())
	return statusGood
}
