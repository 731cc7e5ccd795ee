package mpitest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A LoaderLog is the dynamic loader's own account of a job. It tells which MPI ran
// a program that cannot be made to say so.
type LoaderLog struct{ dir string }

// LogLoader returns c, set to write the log.
func LogLoader(t T, c Command) (Command, LoaderLog) {
	log := LoaderLog{t.TempDir()}
	return c.WithEnv("LD_DEBUG=files", "LD_DEBUG_OUTPUT="+log.dir+"/pid"), log
}

var initializedLibrary = regexp.MustCompile(`calling init: (\S*/lib(?:mpi|dunlin)[^/\s]*)`)

// Started returns, by real path, how many processes started each library of any MPI.
func (l LoaderLog) Started(t T) map[string]int {
	t.Helper()
	started := map[string]int{}
	for _, name := range Sources(t, l.dir+"/*") {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatalf("%v", err)
		}
		for _, match := range initializedLibrary.FindAllStringSubmatch(string(text), -1) {
			started[realPath(t, match[1])]++
		}
	}
	return started
}

// RequireDunlin fails the test unless that many processes started Dunlin's core, and none another MPI.
func (l LoaderLog) RequireDunlin(t T, ranks int, result Result) {
	t.Helper()
	ours, started := realPath(t, BuildPath("lib"))+"/", l.Started(t)
	for library := range started {
		if !strings.HasPrefix(library, ours) {
			t.Fatalf("%s was loaded\n%v", library, result)
		}
	}
	if cores := started[ours+"libdunlin.so"]; cores != ranks {
		t.Fatalf("%d processes loaded Dunlin's core, not %d\n%v", cores, ranks, result)
	}
}

// RequirePeer fails the test unless that many processes started the library at path, and none another MPI's.
// A library for Fortran or C++ may come with it.
func (l LoaderLog) RequirePeer(t T, path string, ranks int, result Result) {
	t.Helper()
	theirs, started := realPath(t, path), l.Started(t)
	for library := range started {
		if filepath.Dir(library) != filepath.Dir(theirs) {
			t.Fatalf("%s was loaded\n%v", library, result)
		}
	}
	if started[theirs] != ranks {
		t.Fatalf("%d processes loaded %s, not %d\n%v", started[theirs], theirs, ranks, result)
	}
}

func realPath(t T, path string) string {
	t.Helper()
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return resolved
}
