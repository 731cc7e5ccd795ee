package mpitest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Build compiles source into output with m's wrapper for that language and with
// warnings as errors. The flags come last, so they may name more sources and
// libraries, or turn a warning off.
func (m MPI) Build(ctx context.Context, source, output string, flags ...string) error {
	wrapper, languageFlags := m.compilerFor(source, filepath.Dir(output))
	if wrapper == "" {
		return fmt.Errorf("%s has no compiler wrapper for %s", m.Name, source)
	}
	args := slices.Concat(
		[]string{wrapper, "-O1", "-g", "-Wall", "-Wextra", "-Werror"}, languageFlags,
		[]string{"-o", output, source}, m.Flags, flags)
	result, err := Command{Args: args, Env: m.Env, install: m.Install}.Run(ctx)
	if err != nil {
		return err
	}
	if result.Status != 0 {
		return fmt.Errorf("compiling failed: %v", result)
	}
	return nil
}

func (m MPI) compilerFor(source, moduleDir string) (wrapper string, flags []string) {
	// No program uses all the parameters that mpif.h declares.
	fortran := []string{"-Wno-unused-parameter", "-J" + moduleDir}
	switch strings.ToLower(filepath.Ext(source)) {
	case ".c":
		return m.Wrappers.C, nil
	case ".cc", ".cpp":
		return m.Wrappers.CXX, nil
	case ".f":
		return m.Wrappers.FixedForm, fortran
	case ".f90":
		return m.Wrappers.FreeForm, fortran
	}
	return "", nil
}

// Plain compiles C that uses no MPI.
func Plain() MPI { return MPI{Name: "C", ID: "plain", Wrappers: Wrappers{C: "cc"}} }

var compiled sync.Map // output path -> func() error

// Compile is Build for tests. It compiles each combination of arguments once in
// a test run, and returns the absolute path of the result, in the build tree.
func Compile(t testing.TB, m MPI, source string, flags ...string) string {
	t.Helper()
	CheckNeeds(t, slices.Concat(m.Launcher, m.Env, flags)...)
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q", absolute(source), flags))
	name := strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
	output := BuildPath("test", m.ID, fmt.Sprintf("%x", key[:6]), name)

	build, _ := compiled.LoadOrStore(output, sync.OnceValue(func() error {
		return m.buildAtomically(source, output, flags)
	}))
	if err := build.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return output
}

// Program compiles a test program with Dunlin and threads. A bare file name is in the package's programs folder.
func Program(t testing.TB, source string, flags ...string) string {
	t.Helper()
	if !strings.Contains(source, "/") {
		source = "programs/" + source
	}
	return Compile(t, Dunlin(), source, slices.Concat(flags, []string{"-pthread"})...)
}

// CompileStandardFortran builds a program of ftests/standard with the checks module, which must come
// first, and with the C file of the same name if there is one.
func CompileStandardFortran(t testing.TB, m MPI, name string) string {
	t.Helper()
	folder := filepath.Join(ModuleRoot(), "ftests", "standard")
	inputs := []string{filepath.Join(folder, name)}
	cHalf := strings.TrimSuffix(inputs[0], filepath.Ext(name)) + ".c"
	if _, err := os.Stat(cHalf); err == nil {
		inputs = append(inputs, Compile(t, m, cHalf, "-c"))
	}
	if m.ID != Dunlin().ID {
		// Only Dunlin's bindings are held to compiling without a warning.
		inputs = append(inputs, "-w", "-fallow-argument-mismatch")
	} else if name == "legacy.f" {
		// gfortran can be told to accept mismatched arguments, but not to keep quiet about them.
		inputs = append(inputs, "-Wno-error")
	}
	return Compile(t, m, filepath.Join(folder, "support", "checks.f90"), inputs...)
}

// buildAtomically lets several test processes share one build tree.
func (m MPI) buildAtomically(source, output string, flags []string) error {
	if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(output), "scratch")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fresh := filepath.Join(scratch, filepath.Base(output))
	if err := m.Build(context.Background(), source, fresh, flags...); err != nil {
		return err
	}
	return os.Rename(fresh, output)
}
