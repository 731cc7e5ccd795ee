package main

import "embed"

//go:embed text
var texts embed.FS

// text returns a hand-written part of a generated file.
func text(name string) string {
	content, err := texts.ReadFile("text/" + name)
	if err != nil {
		panic(err)
	}
	return string(content)
}

// An abi is a binary interface that gets a front end. Its values are a column of constants.txt,
// its types are in text/NAME.h, and capi/NAME/abi.h has what its entry points need in C.
type abi struct {
	name       string
	header     string // where its mpi.h goes
	fortran    bool   // it is the ABI of mpif.h and the mpi module
	handleSize int
}

var abis = []abi{
	{name: "mpich", header: "include/mpi.h", fortran: true, handleSize: 4},
}
