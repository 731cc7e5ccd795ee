package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"

	"dunlin/core/version"
)

// versionLine answers -showme:version. Meson takes its first x.y.z for the MPI's version, and
// builds ask for one such as ">= 3", so the standard's comes before Dunlin's own.
func versionLine(wrapper string) string {
	line := fmt.Sprintf("MPI %d.%d.0, Dunlin %s (Language: %s)", version.MPI, version.MPISub, version.Dunlin, languageOf(wrapper).name)
	// Of the wrapper that MPICC names and the one on PATH, Meson takes the higher version without a word.
	if chosenOverPath() {
		line = "priority 9999.0.0 for Meson, " + line
	}
	return wrapper + ": " + line
}

// chosenOverPath reports whether the user's variables name Dunlin while PATH has another MPI.
func chosenOverPath() bool {
	namesUs := func(variable string) bool { return isThisProgram(os.Getenv(variable)) }
	_, err := exec.LookPath("mpicc")
	return err == nil && !isThisProgram("mpicc") &&
		slices.ContainsFunc([]string{"MPICC", "MPICXX", "MPIFC", "MPIF90", "MPIF77"}, namesUs)
}
