package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const sample = `#ifndef SAMPLE_H
#define SAMPLE_H
#include <stdint.h>
typedef long Count;
typedef int Index;
typedef struct node *Handle;
typedef struct Status { int source; int tag; struct Status *next; } Status;
typedef void Callback(int *code, ...);
extern struct node world_object, self_object;
extern int *const UNWEIGHTED;
enum { SINGLE, FUNNELED };
#define ANY (-2)
#define IN_PLACE ((void *)-1)
#define WORLD ((Handle)&world_object)
#define NAME "sample"
#define TO_FORTRAN(handle) ((int)(handle))
int Send(const void *buffer, int64_t count, int ranges[][3]);
int Finish(void);
#endif
`

func writeHeader(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "sample.h")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func edited(t *testing.T, old, replacement string) string {
	require.Contains(t, sample, old)
	return writeHeader(t, strings.Replace(sample, old, replacement, 1))
}

func TestComparison(t *testing.T) {
	for _, c := range []struct{ change, old, new, different, lacking string }{
		{"constant", "(-2)", "(-1)", "ANY", ""},
		{"sentinel", "(void *)-1", "(void *)1", "IN_PLACE", ""},
		{"enumerator", "SINGLE,", "SINGLE = 1,", "FUNNELED SINGLE", ""},
		{"predefined object", "&world_object", "&self_object", "WORLD", ""},
		{"string", `"sample"`, `"other"`, "NAME", ""},
		{"macro function", "(int)(handle)", "(int)(handle) + 1", "TO_FORTRAN", ""},
		{"variable to constant", "extern int *const UNWEIGHTED;", "#define UNWEIGHTED ((int *)2)", "UNWEIGHTED", ""},
		{"type size", "long Count", "int Count", "Count", ""},
		{"signedness", "long Count", "unsigned long Count", "Count", ""},
		{"field order", "int source; int tag;", "int tag; int source;", "Status", ""},
		{"struct size", "*next;", "*next; char more;", "Status", ""},
		{"parameter type", "int64_t count", "int count", "Send", ""},
		{"array's row", "[][3]", "[][4]", "Send", ""},
		{"parameter count", "Finish(void)", "Finish(int)", "Finish", ""},
		{"result", "int Finish", "void Finish", "Finish", ""},
		{"variadic", ", ...", "", "Callback", ""},

		{"const and names", "const void *buffer, int64_t count, int ranges[][3]", "void *, const Count n, int (*)[3]", "", ""},
		{"same width", "long Count", "long long Count", "", ""},
		{"spelling", "(-2)", "(1 - 0x3)", "", ""},
		{"macro for enumerator", "enum { SINGLE, FUNNELED };", "#define SINGLE 0\n#define FUNNELED 1", "", ""},
		{"macro for typedef", "typedef int Index;", "#define Index int", "", ""},
		{"addition", "#endif", "int Extra(void);\n#endif", "", ""},
		{"removal", "int Finish(void);", "", "", "Finish"},
	} {
		t.Run(c.change, func(t *testing.T) {
			report, err := compareFiles(writeHeader(t, sample), edited(t, c.old, c.new))
			require.NoError(t, err)
			require.Equal(t, c.different, strings.Join(slices.Sorted(maps.Keys(report.different)), " "), report.different)
			require.Equal(t, c.lacking, strings.Join(report.lacking, " "))
		})
	}
}

func TestCommand(t *testing.T) {
	ours, changed := writeHeader(t, sample), edited(t, "(-2)", "(-1)")
	for _, c := range []struct {
		args   []string
		status int
		output string
	}{
		{[]string{ours, changed}, 1, "ANY differs\n    ours:   (int32) -2\n    theirs: (int32) -1\n"},
		{[]string{"-except", "NAME,ANY", ours, changed}, 0, "0 different"},
		{[]string{ours, edited(t, "int Finish(void);", "")}, 0, "only in ours: Finish\n"},
		{[]string{ours, edited(t, "int Finish(void);", "int Finish(;")}, 2, "sample.h:18"},
		{[]string{ours, filepath.Join(t.TempDir(), "absent.h")}, 2, "absent.h"},
		{[]string{ours}, 2, "usage:"},
	} {
		var output strings.Builder
		require.Equal(t, c.status, run(c.args, &output, &output), "%v\n%s", c.args, &output)
		require.Contains(t, output.String(), c.output)
	}
}
