package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// auditLibrary makes the loader take Dunlin's libraries in place of a vendor's: see capi/audit.
const auditLibrary = "libdunlin-audit.so"

// swapSetting returns the LD_AUDIT setting that runs any MPI program on the tree that holds mpiexec.
// It keeps the caller's audit libraries, except that of an outer mpiexec.
func swapSetting(inherited string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find the installed tree: %w", err)
	}
	library := filepath.Join(filepath.Dir(filepath.Dir(self)), "lib", auditLibrary)
	if _, err := os.Stat(library); err != nil {
		return "", fmt.Errorf("the installed tree is incomplete: %w", err)
	}
	if strings.Contains(library, ":") {
		return "", fmt.Errorf("the loader cannot use a path with ':' in it: move %s", filepath.Dir(filepath.Dir(library)))
	}
	others := slices.DeleteFunc(filepath.SplitList(inherited), func(path string) bool {
		return filepath.Base(path) == auditLibrary
	})
	return "LD_AUDIT=" + strings.Join(append(others, library), ":"), nil
}
