// Package version holds the numbers that Dunlin reports.
package version

// Dunlin is the release.
const Dunlin = "0.1.0"

// The version of the MPI standard that mpi.h and MPI_Get_version give.
const (
	MPI    = 5
	MPISub = 0
)
