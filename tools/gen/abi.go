package main

import (
	"embed"

	"dunlin/tools/api"
)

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
	name   string
	header string // where its mpi.h goes
	// fortran is set if it has Fortran entry points. Only the first ABI gets an mpif.h and a module.
	fortran    bool
	f08        f08Symbols
	handleSize int
	longestKey int // of an info object
	// objectSizes has, for an ABI whose predefined handles are addresses, the bytes of each kind of
	// object. Executables hold copies of them, so the sizes must be the vendor's.
	objectSizes map[string]int
}

var abis = []abi{
	{name: "mpich", header: "include/mpi.h", fortran: true, f08: mpichSymbols, handleSize: 4, longestKey: 255},
	{name: api.Standard, header: "include/mpi_abi/mpi.h", handleSize: 8, longestKey: 255},
	// Nothing is compiled for this one but its own front end.
	{name: "openmpi", header: "capi/openmpi/include/mpi.h", fortran: true, f08: openMPISymbols, handleSize: 8, longestKey: 35, objectSizes: map[string]int{
		"Group": 256, "Info": 256, "Request": 256, "Message": 256, "Comm": 512, "Datatype": 512, "Win": 512, "Session": 512,
		"Errhandler": 1024, "File": 1536, "Op": 2048,
	}},
}

func (a abi) has(function *api.Function) bool {
	if function.Has("only") {
		return function.Options["only"] == a.name
	}
	return a.name != api.Standard || !function.Has("removed")
}
