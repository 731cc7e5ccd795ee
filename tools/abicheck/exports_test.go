package main

import (
	"debug/elf"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/api"
	"dunlin/tools/mpitest"
)

func dynamicSymbols(t *testing.T, path string, defined bool) map[string]elf.Symbol {
	mpitest.CheckNeeds(t, path)
	library, err := elf.Open(path)
	require.NoError(t, err, "run make test")
	defer library.Close()
	symbols, err := library.DynamicSymbols()
	require.NoError(t, err)
	named := map[string]elf.Symbol{}
	for _, symbol := range symbols {
		if (symbol.Section != elf.SHN_UNDEF) == defined {
			named[symbol.Name] = symbol
		}
	}
	return named
}

func exports(t *testing.T, path string) map[string]elf.Symbol { return dynamicSymbols(t, path, true) }

func eachFrontEnd(t *testing.T, test func(t *testing.T, a abi, exported map[string]elf.Symbol, declared map[string]kind)) {
	for _, a := range abis {
		t.Run(a.name, func(t *testing.T) {
			h, err := parse(a.headerPath())
			require.NoError(t, err)
			test(t, a, exports(t, mpitest.BuildPath("lib", a.library)), h.ownNames())
		})
	}
}

func TestEveryFunctionIsExportedForProfiling(t *testing.T) {
	eachFrontEnd(t, func(t *testing.T, _ abi, exported map[string]elf.Symbol, declared map[string]kind) {
		checked := 0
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
	})
}

func TestFortranNamesHaveFourSpellings(t *testing.T) {
	table, err := api.Load()
	require.NoError(t, err)
	for _, a := range abis[:2] {
		exported := exports(t, mpitest.BuildPath("lib", a.library))
		for _, function := range table.Functions {
			for _, name := range []string{"mpi_" + strings.ToLower(function.Name), "pmpi_" + strings.ToLower(function.Name)} {
				for _, spelling := range []string{name, name + "__", strings.ToUpper(name)} {
					assert.NotZero(t, exported[spelling].Value, spelling)
					assert.Equal(t, exported[name+"_"].Value, exported[spelling].Value, spelling)
				}
			}
		}
	}
}

// stem is what the C, profiling and Fortran spellings of a name share.
func stem(name string) string {
	return strings.TrimPrefix(strings.TrimRight(strings.ToLower(name), "_"), "p")
}

func TestOnlyOursAndTheVendorsNamesAreExported(t *testing.T) {
	eachFrontEnd(t, func(t *testing.T, a abi, exported map[string]elf.Symbol, declared map[string]kind) {
		known := map[string]bool{"dunlin_sizeof": true, "dunlin_sizeof_f08": true, "mpi_conversion_fn_null_c": true, "mpiprivi": true, "mpiprivr": true}
		for name := range declared {
			known[stem(name)] = true
		}
		for _, v := range a.vendors {
			for _, library := range v.libraries {
				for name := range exports(t, library) {
					known[stem(name)] = true
				}
			}
		}
		// The installed vendors are built without some of these, or with the other compiler.
		uninstalled := regexp.MustCompile(`^(P?MPIX_|MPI_\w+_(to|from)int|PMPI_\w+int$|mpi_\w+_mp_|_ZN3MPI|ompi_mpi_(cxx_op_intercept|real2|integer16)$)`)
		// Every procedure and type of mpi_f08 has each of the names that some release gives such things.
		f08 := regexp.MustCompile(`^p?mpi\w+_f08(ts)?(_large)?_{0,2}$|^__mpi_\w+_MOD_|^ompi_f08_|^P?MPI_\w+_f(08)?$`)
		for name := range exported {
			assert.True(t, known[stem(name)] || f08.MatchString(name) && a.name != api.Standard || uninstalled.MatchString(name), "%s is exported", name)
		}
	})
}

// mpi4py tells the ABI by names such as these.
func TestNoLibraryLooksLikeAnother(t *testing.T) {
	for _, a := range abis {
		exported := exports(t, mpitest.BuildPath("lib", a.library))
		for owner, name := range map[string]string{"mpich": "MPIR_Dup_fn", "openmpi": "ompi_mpi_comm_self"} {
			_, has := exported[name]
			assert.Equal(t, a.name == owner, has, "%s in %s", name, a.library)
		}
	}
}

// Under LD_PRELOAD, a vendor's Fortran library loads on top of our C library.
func TestVendorsPrivateImportsResolve(t *testing.T) {
	standard := regexp.MustCompile(`^P?MPI_[A-Z][a-z_]`)
	for _, a := range abis {
		ours := exports(t, mpitest.BuildPath("lib", a.library))
		for _, v := range a.vendors {
			theirs := exports(t, v.libraries[0])
			for _, library := range v.libraries[1:] {
				for name := range dynamicSymbols(t, library, false) {
					if _, fromCLibrary := theirs[name]; fromCLibrary && !standard.MatchString(name) {
						_, resolves := ours[name]
						assert.True(t, resolves, "%s imports %s", library, name)
					}
				}
			}
		}
	}
}
