package inspect

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"dunlin/tools/mpiexec/proc"
)

// readRoot reads the file that the user asked about, under the path by which the loader would know it.
func readRoot(path string) (*object, error) {
	if err := requireELF(path); err != nil {
		return nil, err
	}
	root, err := readObject(path, true)
	if err != nil {
		return nil, err
	}
	if root.isProgram { // its $ORIGIN comes from the kernel, which has followed the links
		if root.path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
	}
	if !filepath.IsAbs(root.path) {
		dir, err := os.Getwd()
		if err != nil {
			return nil, err
		}
		root.path = proc.Within(dir, root.path)
	}
	return root, nil
}

func requireELF(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 256))
	switch {
	case err != nil || bytes.HasPrefix(start, []byte(elf.ELFMAG)):
		return err
	case bytes.HasPrefix(start, []byte("#!")):
		interpreter, _, _ := bytes.Cut(start[2:], []byte("\n"))
		return fmt.Errorf("%s is a script for %q. The swap reaches whatever a script starts or imports, "+
			"so ask about that program or extension module", path, bytes.TrimSpace(interpreter))
	case len(start) == 0:
		return fmt.Errorf("%s is empty", path)
	}
	return fmt.Errorf("%s is not an ELF program or shared library", path)
}
