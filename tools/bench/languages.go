package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"dunlin/tools/mpitest"
)

// A language has its own program of the wide scene's cases.
type language struct {
	name string
	// enter returns the words that run the program on m, or none if m has no such binding.
	enter func(ctx context.Context, m mpitest.MPI) ([]string, error)
}

var languages = []language{{"C", inC}}

func inC(ctx context.Context, m mpitest.MPI) ([]string, error) {
	// The cases leave out fields that they do not need, and GCC takes MPICH's MPI_STATUSES_IGNORE for a short array.
	return buildWide(ctx, m, ".c", "-Wno-missing-field-initializers", "-Wno-stringop-overflow", "-fno-strict-aliasing")
}

// buildWide keeps each program in the build tree, under a digest of what made it, so that a run of a few
// cases starts at once.
func buildWide(ctx context.Context, m mpitest.MPI, extension string, flags ...string) ([]string, error) {
	files, _ := filepath.Glob(inRepository("tools/bench/wide/*"))
	digest := sha256.New()
	fmt.Fprintln(digest, m.Wrappers, m.Flags, flags)
	var sources []string
	for _, file := range files {
		if filepath.Ext(file) == extension {
			sources = append(sources, file)
		} else if filepath.Ext(file) != ".h" {
			continue
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		digest.Write(text)
	}
	if len(sources) == 0 {
		return nil, errors.New("run this inside Dunlin's source tree")
	}
	program := mpitest.BuildPath("bench", fmt.Sprintf("%s-%s-%x", m.ID, extension[1:], digest.Sum(nil)[:6]))
	if _, err := os.Stat(program); err == nil {
		return []string{program}, nil
	}
	if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(program), "scratch")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	// Intel's library is among m's flags, and must follow every source.
	m.Flags = slices.Concat(sources[1:], flags, m.Flags)
	if err := m.Build(ctx, sources[0], filepath.Join(scratch, "wide")); err != nil {
		return nil, err
	}
	return []string{program}, os.Rename(filepath.Join(scratch, "wide"), program)
}
