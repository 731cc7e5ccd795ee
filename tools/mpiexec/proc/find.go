package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Find returns the absolute path of a program. A bare name is looked up in searchPath first. Then, like
// a relative path, it is tried in each of dirs, of which the first is where the program will start.
func Find(name, searchPath string, dirs ...string) (string, error) {
	var candidates []string
	if !strings.Contains(name, "/") {
		for _, entry := range filepath.SplitList(searchPath) {
			candidates = append(candidates, Within(dirs[0], filepath.Join(entry, name)))
		}
	}
	for _, dir := range dirs {
		candidates = append(candidates, Within(dir, name))
	}
	failure := unix.ENOENT
	for _, path := range candidates {
		if isRegular(path) && unix.Access(path, unix.X_OK) == nil {
			return path, nil
		}
		if unix.Access(path, unix.F_OK) == nil {
			failure = unix.EACCES
		}
	}
	return "", failure
}

// Within resolves path against dir. It leaves ".." for the kernel, which knows about symbolic links.
func Within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(dir, "/") + "/" + strings.TrimPrefix(path, "./")
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// isText tells a script from a binary for another machine.
func isText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 128)
	n, _ := file.Read(start)
	return !bytes.Contains(start[:n], []byte{0})
}

// Self returns the path of the running mpiexec, which starts copies of itself.
func Self() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find mpiexec itself: %w", err)
	}
	return path, nil
}
