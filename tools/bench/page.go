package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dunlin/tools/mpitest"
)

// pageOf returns the page that holds a part's block. Users read the applications' times; the long tables are kept apart.
func pageOf(part string) string {
	if part == "apps" {
		return "docs/performance.md"
	}
	return "docs/internals/measurements.md"
}

func inRepository(name string) string { return filepath.Join(mpitest.ModuleRoot(), name) }

// publish prints a block, and unless o forbids it puts it on its page.
func (o options) publish(name, block string) error {
	fmt.Println(block)
	if !o.writes() {
		return nil
	}
	pageName := pageOf(name)
	old, err := os.ReadFile(inRepository(pageName))
	if err != nil {
		return err
	}
	page, err := replaceBlock(string(old), name, block)
	if err != nil {
		return fmt.Errorf("%s: %w", pageName, err)
	}
	return os.WriteFile(inRepository(pageName), []byte(page), 0o644)
}

// replaceBlock changes only what lies between the named pair of markers.
func replaceBlock(page, name, block string) (string, error) {
	begin, end := "<!-- bench: "+name+" -->\n", "<!-- end of "+name+" -->\n"
	before, rest, _ := strings.Cut(page, begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", fmt.Errorf("there is no line %q with %q below it", begin, end)
	}
	return before + begin + "\n" + block + "\n" + end + after, nil
}
