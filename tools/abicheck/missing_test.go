package main

import (
	"cmp"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func moduleText(t *testing.T, path string) string {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err, path)
	text, err := io.ReadAll(unzipped)
	require.NoError(t, err, path)
	return string(text)
}

// declaredStems returns the names in a vendor's C and Fortran headers and gfortran modules.
func (v vendor) declaredStems(t *testing.T) map[string]bool {
	source := "#include <mpi.h>\n#ifdef OPEN_MPI\n#include <mpi-ext.h>\n#endif\n"
	texts := []string{v.mpi.Preprocess(t, source, "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0")}
	if v.hasFortran() {
		for _, path := range mpitest.Sources(t, filepath.Join(v.include(t), "mpif*.h")) {
			texts = append(texts, read(t, path))
		}
		for _, path := range mpitest.Sources(t, filepath.Join(cmp.Or(v.modules, v.include(t)), "*mpi*.mod")) {
			texts = append(texts, moduleText(t, path))
		}
	}
	stems := map[string]bool{}
	for _, name := range regexp.MustCompile(`\w+`).FindAllString(strings.Join(texts, " "), -1) {
		stems[stem(name)] = true
	}
	return stems
}

// unimportable has the symbols that no program imports, though a vendor's library exports them.
var unimportable = regexp.MustCompile(strings.Join([]string{
	`^(_init|_fini|_end|_edata|__bss_start)$`, // the linker's
	`^__I_MPI_`, // Intel's private copy of its Fortran runtime
	`\._$`,      // its compiler's marker for a module
	// Its wrappers of functions that the standard has only in C, and that no Fortran header can declare.
	`(?i)^p?mpi_\w+_toint_*$`,
	// The C halves of MPICH's Fortran procedures, and their helpers. Programs call the other halves.
	`^MPIR_\w+_cdesc$`, `mpi_c_interface_glue_`, `^mpi[ir]_\w+_f08_proxy$`, `^MPIR_F_NeedInit$`, `^mpirinitc_$`,
	// The same in Open MPI.
	`^p?ompix?_\w+_f(08)?$`, `^mpiext_\w+_dummy$`, `^ompi_intercept_extra_state_t_class$`,
	`^ompi_mpi_init$`, // a file's name in a comment of mpif.h
}, "|"))

// Whatever a Fortran library exports is public. A C library also exports its internals, so there a symbol
// is public if a header or module names it.
func TestNothingPublicIsMissing(t *testing.T) {
	for _, a := range abis {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			ours, declared, missing := exports(t, mpitest.BuildPath("lib", a.library)), map[string]bool{}, map[string]bool{}
			for _, v := range a.vendors {
				if v.header != "" {
					maps.Copy(declared, v.declaredStems(t))
				}
			}
			compared := 0
			for _, v := range a.vendors {
				for i, library := range v.libraries {
					for name := range exports(t, library) {
						named := declared[stem(name)] && strings.Contains(strings.ToLower(name), "mpi")
						// Intel MPI comes without headers, and all of its MPIX_ names are for programs.
						if i == 0 && !named && (v.header != "" || !strings.HasPrefix(name, "MPIX_")) {
							continue
						}
						compared++
						if _, have := ours[name]; !have && !unimportable.MatchString(name) {
							missing[name] = true
						}
					}
				}
			}
			require.Greater(t, compared, 1000)
			require.Empty(t, strings.Join(slices.Sorted(maps.Keys(missing)), " "))
		})
	}
}

// A program holds its own copy of a module's variable, made at the size that it had in the vendor's library.
func TestModuleDataMatchesTheVendors(t *testing.T) {
	moduleData := regexp.MustCompile(`_MOD_|_mp_|^ompi_f08_|^MPIR_F08_MPI_`)
	for _, a := range abis[:2] {
		path := mpitest.BuildPath("lib", a.library)
		ours, compared := exports(t, path), 0
		for _, v := range a.vendors {
			for _, library := range v.libraries[1:] {
				for name, theirs := range exports(t, library) {
					if elf.ST_TYPE(theirs.Info) != elf.STT_OBJECT || !moduleData.MatchString(name) || strings.Contains(name, "iso_c_binding") {
						continue
					}
					compared++
					assert.Equal(t, theirs.Size, ours[name].Size, "%s in %s", name, library)
					// MPICH gives a type that it is built without the null handle.
					if value := firstWord(t, library, theirs); value != nullDatatype[a.name] {
						assert.Equal(t, value, firstWord(t, path, ours[name]), "%s in %s", name, library)
					}
				}
			}
		}
		require.Greater(t, compared, 300)
	}
}

var nullDatatype = map[string]uint32{"mpich": 0x0c000000}

// firstWord returns a handle's value, or the hash in the description of a type.
func firstWord(t *testing.T, path string, symbol elf.Symbol) (word uint32) {
	library, err := elf.Open(path)
	require.NoError(t, err)
	defer library.Close()
	if section := library.Sections[symbol.Section]; section.Type == elf.SHT_PROGBITS && symbol.Size >= 4 {
		require.NoError(t, binary.Read(io.NewSectionReader(section, int64(symbol.Value-section.Addr), 4), binary.LittleEndian, &word))
	}
	return word
}
