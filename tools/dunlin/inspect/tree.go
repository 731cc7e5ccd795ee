package inspect

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// An ABI is one front end of the installed tree.
type ABI struct {
	Name    string
	Path    string   // of the front end
	Sonames []string // the front end's own, then the links to it
	Present bool
}

// ABIs describes the front ends of an installed tree. The first is the default.
func ABIs(prefix string) []*ABI {
	folder := filepath.Join(prefix, "lib")
	abis := []*ABI{
		{Name: "MPICH and Intel MPI", Sonames: []string{"libmpi.so.12"}},
		{Name: "Open MPI", Sonames: []string{"libmpi.so.40"}},
		{Name: "MPI 5.0 standard", Sonames: []string{"libmpi_abi.so.1"}},
	}
	entries, _ := os.ReadDir(folder) // without it, no front end is present
	for _, abi := range abis {
		abi.Path = filepath.Join(folder, abi.Sonames[0])
		_, err := os.Stat(abi.Path)
		abi.Present = err == nil
		for _, entry := range entries {
			target, _ := os.Readlink(filepath.Join(folder, entry.Name()))
			if filepath.Base(target) == abi.Sonames[0] && versioned.MatchString(entry.Name()) {
				abi.Sonames = append(abi.Sonames, entry.Name())
			}
		}
	}
	return abis
}

// A bare libmpi.so may be any vendor's, so the swap leaves it alone.
var versioned = regexp.MustCompile(`\.so\.\d`)

// abiAnswering returns the ABI that takes the place of a needed library, or nil.
func abiAnswering(abis []*ABI, needed string) *ABI {
	for _, abi := range abis {
		if abi.Present && slices.Contains(abi.Sonames, filepath.Base(needed)) {
			return abi
		}
	}
	return nil
}

// abiAt returns the ABI whose front end is the file at path, or nil.
func abiAt(abis []*ABI, path string) *ABI {
	file, _ := os.Stat(path)
	for _, abi := range abis {
		if frontEnd, err := os.Stat(abi.Path); err == nil && os.SameFile(file, frontEnd) {
			return abi
		}
	}
	return nil
}
