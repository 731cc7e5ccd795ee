// Package mpitest compiles and runs MPI programs for Go tests and for the
// benchmark, on Dunlin and on the other MPIs that it is compared with.
//
//	program := mpitest.Compile(t, mpitest.Dunlin(), "standard/ring.c")
//	result := mpitest.Run(t, mpitest.Dunlin().Job(4, program))
//	result.RequireSuccess(t)
//
// A missing package of Debian's fails a test, and the message says what to install. See Need for what may skip one.
package mpitest

import (
	"os"
	"path/filepath"
	"sync"
)

// ModuleRoot returns the nearest folder, from the working directory upwards,
// that holds go.mod. Outside a module it returns the working directory.
func ModuleRoot() string { return moduleRoot() }

var moduleRoot = sync.OnceValue(func() string {
	start := absolute(".")
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return start
})

// BuildPath joins elements to Dunlin's build tree: DUNLIN_BUILD, or else build/
// under the module root.
func BuildPath(elements ...string) string {
	return underSetting("DUNLIN_BUILD", "build", elements)
}

// PeersPath joins elements to the folder that holds the conda-forge prefixes
// mpich5, openmpi5 and impi: DUNLIN_PEERS, or else peers/ in the build tree.
func PeersPath(elements ...string) string {
	return underSetting("DUNLIN_PEERS", BuildPath("peers"), elements)
}

// underSetting resolves a relative setting against the module root, because
// each package's tests run in a different directory.
func underSetting(variable, fallback string, elements []string) string {
	dir := os.Getenv(variable)
	if dir == "" {
		dir = fallback
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(ModuleRoot(), dir)
	}
	return filepath.Join(dir, filepath.Join(elements...))
}

func absolute(path string) string {
	if resolved, err := filepath.Abs(path); err == nil {
		return resolved
	}
	return path
}
