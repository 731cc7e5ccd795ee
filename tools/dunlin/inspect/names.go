package inspect

import (
	"bytes"
	"regexp"
	"slices"
)

// vendorSoname matches the parts of an MPI, of any release, but not libmpir, libmpiP or libmpiseq.
var vendorSoname = regexp.MustCompile(
	`^libmpi(ch)?(fort|cxx|f90|gf|gc\d|_(abi|cxx|f77|f90|mpifh|usempi\w*|ilp64|mt|dbg|(cray|gnu|intel|ibm)\w*))?\.so`)

// mpiSymbol matches what an MPI exports: its functions in every spelling, Fortran's modules and
// common blocks, the C++ classes, and the vendors' private names.
var mpiSymbol = regexp.MustCompile(
	`^((?i:p?mpix?_|ompi_|__p?mpi_\w*MOD_|mpipriv|mpif(cmb|_)|mpi[dior]_|i_mpi_|mpl_|opal_|orte_)|_Z(T[VIS])?NK?(3MPI|4PMPI))`)

// An MPI has the profiling interface. Profilers and serial stubs define only MPI_Init.
var profilingInits = []string{"PMPI_Init", "pmpi_init_"}

// namesVendorsInit finds an MPI in the constants of a stripped binary: each names its own
// start-up function, for error messages.
func namesVendorsInit(constants []byte) bool {
	return slices.ContainsFunc([]string{"MPIR_Init_thread", "MPII_Init_thread", "ompi_mpi_init"}, func(name string) bool {
		return bytes.Contains(constants, append([]byte(name), 0))
	})
}
