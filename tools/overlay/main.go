// Overlay writes a `go build -overlay` file that makes the Go runtime a quiet guest in another
// program's process. It edits copies of the installed toolchain's sources, and stops if an edit
// does not apply. docs/architecture.md has the hazards.
//
// Usage, from the module's root: overlay library|tools GOROOT FOLDER
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An edit replaces text that occurs exactly once in a file under GOROOT/src, in every series of Go
// that tools/toolchain accepts.
type edit struct{ file, old, new string }

var editsFor = map[string][]edit{
	"library": slices.Concat(fatalEdits, libraryEdits, forkEdits),
	"tools":   slices.Concat(fatalEdits, toolEdits),
}

// filesFor has the files that are added to package runtime, or replace one of its own.
var filesFor = map[string]map[string]string{
	"library": {"dunlin_fatal.go": fatalFile, "dunlin_shortage.go": shortageFile, "netpoll_epoll.go": "tools/overlay/_runtime/netpoll.go"},
	"tools":   {"dunlin_fatal.go": fatalFile, "dunlin_shortage.go": shortageFile},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 || editsFor[os.Args[1]] == nil {
		log.Fatal("usage: overlay library|tools GOROOT FOLDER")
	}
	if err := write(editsFor[os.Args[1]], filesFor[os.Args[1]], os.Args[2], os.Args[3]); err != nil {
		log.Fatalf("overlay: %v", err)
	}
}

func write(edits []edit, files map[string]string, goroot, folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	copies := map[string]string{}
	for _, e := range edits {
		original := filepath.Join(goroot, "src", e.file)
		edited := filepath.Join(folder, strings.ReplaceAll(e.file, "/", "_")+".txt")
		text, err := os.ReadFile(cmp.Or(copies[original], original))
		if err != nil {
			return err
		}
		if n := strings.Count(string(text), e.old); n != 1 {
			return fmt.Errorf("this Go's runtime is not one that Dunlin knows: %s has %q %d times, not once", original, e.old, n)
		}
		if err := os.WriteFile(edited, []byte(strings.Replace(string(text), e.old, e.new, 1)), 0o644); err != nil {
			return err
		}
		copies[original] = edited
	}
	for name, source := range files {
		text, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		added := filepath.Join(folder, name+".txt")
		if err := os.WriteFile(added, []byte(strings.Replace(string(text), "package limit", "package runtime", 1)), 0o644); err != nil {
			return err
		}
		copies[filepath.Join(goroot, "src", "runtime", name)] = added
	}
	description, err := json.Marshal(map[string]any{"Replace": copies})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "overlay.json"), description, 0o644)
}
