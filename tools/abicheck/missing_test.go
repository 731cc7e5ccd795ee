package main

import (
	"cmp"
	"compress/gzip"
	"flag"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var update = flag.Bool("update", false, "rewrite the lists in docs/missing")

const missingPreface = `# The public symbols of this ABI's vendors that Dunlin does not export. A line also stands for its PMPI form,
# and a Fortran name for its other spellings. "go test ./tools/abicheck -update" rewrites this file.
`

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

var (
	mpiName      = regexp.MustCompile(`(?i)mpi`)
	modulePrefix = regexp.MustCompile(`^__\w+?_MOD_`)
	fortranName  = regexp.MustCompile(`^(?:p?mpix?_[a-z0-9_]+|P?MPIX?_[A-Z0-9_]+)$`)
)

// listed returns the one spelling of a symbol that the list has.
func listed(name string, all map[string]bool) string {
	candidates := []string{strings.TrimLeft(name, "Pp"), name}
	if fortranName.MatchString(name) {
		candidates = slices.Insert(candidates, 0, stem(name)+"_")
	}
	return candidates[slices.IndexFunc(candidates, func(candidate string) bool { return all[candidate] })]
}

func TestMissingSymbolsAreListed(t *testing.T) {
	for _, a := range abis {
		t.Run(a.name, func(t *testing.T) {
			ours, declared, missing := exports(t, mpitest.BuildPath("lib", a.library)), map[string]bool{}, map[string]bool{}
			for _, v := range a.vendors {
				if v.header != "" {
					maps.Copy(declared, v.declaredStems(t))
				}
			}
			for _, v := range a.vendors {
				for _, library := range v.libraries {
					for name := range exports(t, library) {
						// Intel MPI comes without headers, and all of its MPIX_ names are for programs.
						public := declared[stem(modulePrefix.ReplaceAllString(name, ""))] || v.header == "" && strings.HasPrefix(name, "MPIX_")
						if _, have := ours[name]; public && !have && mpiName.MatchString(name) {
							missing[name] = true
						}
					}
				}
			}
			lines := map[string]bool{}
			for name := range missing {
				lines[listed(name, missing)+"\n"] = true
			}
			path := filepath.Join(mpitest.ModuleRoot(), "docs", "missing", a.name+".txt")
			text := missingPreface + strings.Join(slices.Sorted(maps.Keys(lines)), "")
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
			}
			require.Equal(t, read(t, path), text)
		})
	}
}
