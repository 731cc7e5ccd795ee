package main

import (
	"debug/elf"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func exports(t *testing.T) map[string]elf.Symbol {
	library, err := elf.Open(mpitest.BuildPath("lib", "libmpi.so.12"))
	require.NoError(t, err, "run make")
	defer library.Close()
	symbols, err := library.DynamicSymbols()
	require.NoError(t, err)
	defined := map[string]elf.Symbol{}
	for _, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF {
			defined[symbol.Name] = symbol
		}
	}
	return defined
}

func declarations(t *testing.T) map[string]kind {
	h, err := parse(filepath.Join(ourInclude, "mpi.h"))
	require.NoError(t, err)
	return h.ownNames()
}

func TestEveryFunctionIsExportedForProfiling(t *testing.T) {
	exported, declared, checked := exports(t), declarations(t), 0
	for name, k := range declared {
		if k != function {
			continue
		}
		assert.Contains(t, exported, name)
		if strings.HasPrefix(name, "MPI_") {
			plain, profiling := exported[name], exported["P"+name]
			assert.Equal(t, function, declared["P"+name], "P%s", name)
			assert.Equal(t, elf.STB_WEAK, elf.ST_BIND(plain.Info), name)
			assert.Equal(t, elf.STB_GLOBAL, elf.ST_BIND(profiling.Info), "P%s", name)
			assert.Equal(t, profiling.Value, plain.Value, name)
			checked++
		}
	}
	require.Greater(t, checked, 300)
}

func TestOnlyDeclaredNamesAreExported(t *testing.T) {
	declared := declarations(t)
	// Fortran has C's functions, in any case and with underscores added, and its own declarations.
	inFortran := map[string]bool{}
	for name := range declared {
		inFortran[strings.ToLower(name)] = true
	}
	fortran := read(t, ourInclude, "mpif.h") + read(t, mpitest.ModuleRoot(), "fortran", "mpi_gen.f90")
	for _, line := range regexp.MustCompile(`(?im)^ *external .*|^ *subroutine \w+|^ *common */\w+|bind\(c, *name=.*`).FindAllString(fortran, -1) {
		for _, name := range regexp.MustCompile(`\w+`).FindAllString(strings.ToLower(line), -1) {
			inFortran[name], inFortran["p"+name] = true, true
		}
	}
	for name := range exports(t) {
		assert.True(t, declared[name] != absent || inFortran[strings.TrimRight(strings.ToLower(name), "_")], "%s is exported", name)
	}
}
