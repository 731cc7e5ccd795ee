// Overlay writes a `go build -overlay` file that keeps the Go runtime from disturbing the
// program whose process it runs in. It edits copies of the installed toolchain's sources, and stops if an edit
// does not apply. docs/internals/crossing.md has the hazards.
//
// Usage, from the module's root: overlay library|tools GOROOT FOLDER
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var editsFor = map[string][]edit{
	"library": slices.Concat(fatalEdits, stopEdits, libraryEdits, residentEdits),
	"tools":   slices.Concat(fatalEdits, stopEdits, toolEdits),
}

// filesFor has the files that are added to package runtime, or replace one of its own.
var filesFor = map[string]map[string]string{
	"library": {
		"dunlin_fatal.go": fatalFile, "dunlin_shortage.go": shortageFile, "netpoll_epoll.go": "tools/overlay/_runtime/netpoll.go",
		"dunlin_resident.go":        "tools/overlay/_runtime/resident.go",
		"dunlin_resident_evict.go":  "tools/overlay/_runtime/resident_evict.go",
		"dunlin_resident_fork.go":   "tools/overlay/_runtime/resident_fork.go",
		"dunlin_resident_stack.go":  "tools/overlay/_runtime/resident_stack.go",
		"dunlin_resident_amd64.s":   "tools/overlay/_runtime/resident_amd64.s",
		"dunlin_resident_states.go": "capi/frame/resident.go",
	},
	"tools": {"dunlin_fatal.go": fatalFile, "dunlin_shortage.go": shortageFile},
}

var packageClause = regexp.MustCompile(`(?m)^package \w+$`)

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
	sources := filepath.Join(goroot, "src")
	texts, err := apply(edits, os.DirFS(sources))
	if err != nil {
		return fmt.Errorf("the runtime in %s is not one that Dunlin knows: %w", goroot, err)
	}
	for name, source := range files {
		text, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		texts["runtime/"+name] = packageClause.ReplaceAllString(string(text), "package runtime")
	}
	copies := map[string]string{}
	for name, text := range texts {
		copied := filepath.Join(folder, strings.ReplaceAll(name, "/", "_")+".txt")
		if err := os.WriteFile(copied, []byte(text), 0o644); err != nil {
			return err
		}
		copies[filepath.Join(sources, name)] = copied
	}
	description, err := json.Marshal(map[string]any{"Replace": copies})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "overlay.json"), description, 0o644)
}
