// Package std holds MPI's constants as the MPI 5.0 standard ABI numbers them.
// The whole core uses this numbering, whichever ABI the program was built for.
package std

// The addresses that stand for no array of weights. In other ABIs they are real variables, so
// constants.txt cannot hold them.
const (
	UNWEIGHTED    = 10
	WEIGHTS_EMPTY = 11
)
