package mpitest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// StandardABI describes MPICH 5's implementation of the standard ABI, which has no Fortran.
func StandardABI() MPI {
	m := MPICH5()
	m.Name, m.ID, m.Library = "MPICH 5.0's standard ABI", "mpich5-abi", "libmpi_abi.so.1"
	m.Wrappers = Wrappers{C: m.Wrappers.C + "_abi", CXX: m.Wrappers.CXX + "_abi"}
	return m
}

// Preprocess returns what m's C compiler makes of some source.
func (m MPI) Preprocess(t testing.TB, source string, flags ...string) string {
	t.Helper()
	args := append([]string{m.Wrappers.C, "-E", "-P", "-x", "c", "-"}, flags...)
	return Run(t, Command{Args: args, Env: m.Env, Stdin: strings.NewReader(source), install: m.Install}).RequireSuccess(t).Stdout
}

var prototype = regexp.MustCompile(`(?m)^int (P?MPI_\w+)\(.*\);$`)

var typeName = regexp.MustCompile(`MPI_\w+`)

// WithNewerFunctions returns the flags with which an older MPI's wrapper accepts calls to the functions that only
// Dunlin has. All constants and types stay the vendor's, and the program is linked to the vendor's library.
func (m MPI) WithNewerFunctions(t testing.TB) []string {
	t.Helper()
	const keepRemoved = "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0"
	path := BuildPath("test", m.ID, fmt.Sprintf("newer-%d.h", os.Getpid()))
	if _, err := os.Stat(path); err != nil {
		theirs := m.Preprocess(t, "#include <mpi.h>\n", keepRemoved)
		header := "#include <mpi.h>\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n" +
			"typedef void MPI_User_function_c(void *, void *, MPI_Count *, MPI_Datatype *);\n"
		types := map[string]bool{}
		for _, name := range typeName.FindAllString(theirs+header, -1) {
			types[name] = true
		}
		for _, match := range prototype.FindAllStringSubmatch(Dunlin().Preprocess(t, "#include <mpi.h>\n"), -1) {
			_, params, _ := strings.Cut(match[0], "(")
			lacksType := slices.ContainsFunc(typeName.FindAllString(params, -1), func(name string) bool { return !types[name] })
			if !strings.Contains(theirs, " "+match[1]+"(") && !strings.Contains(match[0], "Fint") && !lacksType {
				header += "#undef " + match[1] + "\n__attribute__((weak)) " + match[0] + "\n"
			}
		}
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(header+"#ifdef __cplusplus\n}\n#endif\n"), 0o644))
	}
	return []string{keepRemoved, "-include", path}
}
