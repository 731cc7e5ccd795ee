package main

import (
	"fmt"
	"io/fs"
	"strings"
)

// An edit replaces text that occurs exactly once in a file under GOROOT/src, in every release of Go that
// tools/toolchain accepts. If the text moves between releases, file is a pattern.
type edit struct{ file, old, new string }

// apply returns the text of each file that the edits change.
func apply(edits []edit, sources fs.FS) (map[string]string, error) {
	texts := map[string]string{}
	for _, e := range edits {
		names, err := fs.Glob(sources, e.file)
		if err != nil {
			return nil, err
		}
		found := 0
		for _, name := range names {
			text, edited := texts[name]
			if !edited {
				original, err := fs.ReadFile(sources, name)
				if err != nil {
					return nil, err
				}
				text = string(original)
			}
			if n := strings.Count(text, e.old); n > 0 {
				found += n
				texts[name] = strings.Replace(text, e.old, e.new, 1)
			}
		}
		if found != 1 {
			return nil, fmt.Errorf("%s has %q %d times, not once", e.file, e.old, found)
		}
	}
	return texts, nil
}
