// Package std holds MPI's constants as the MPI 5.0 standard ABI numbers them.
// The whole core uses this numbering, whichever ABI the program was built for.
package std
