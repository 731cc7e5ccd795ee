package mpitest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// Sources returns the files that match the patterns, each of which must match some.
func Sources(t T, patterns ...string) []string {
	t.Helper()
	var sources []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern)
		if len(matches) == 0 {
			t.Fatalf("no file matches %s (%v)", pattern, err)
		}
		sources = append(sources, matches...)
	}
	return sources
}

// ReadFile joins the elements of a path, and returns that file's text.
func ReadFile(t T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

// MarkedLine returns the number of the first line of a source file whose comment, in C or Fortran, is mark.
func MarkedLine(t T, source, mark string) int {
	t.Helper()
	index := slices.IndexFunc(Lines(ReadFile(t, source)), func(line string) bool {
		return strings.Contains(line, "/* "+mark+" */") || strings.HasSuffix(line, "! "+mark)
	})
	require.NotEqual(t, -1, index, "no line of %s is marked %s", source, mark)
	return index + 1
}
