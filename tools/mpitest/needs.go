package mpitest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

// A Need is something that tools/setup cannot get on every machine. A test whose need is not met is skipped, and
// `make test` lists it at the end. If CI is set, the test fails instead.
//
// Run, Compile and RequireProgram check for the needs that a command shows: Root for Hosts, and conda-forge's
// packages for a path under PeersPath. A test checks for any other itself.
type Need struct {
	Advice string // what is needed, and how to get it
	Met    func() bool
}

// The needs that several tests have.
var (
	Root = Need{
		"root, with the right to make namespaces: run make test as root, and in a container give it --privileged",
		sync.OnceValue(func() bool {
			return os.Geteuid() == 0 && succeeds("unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "true")
		}),
	}
	UserNamespaces = Need{
		"user namespaces: allow them with sysctl, or in a container give it --privileged",
		sync.OnceValue(func() bool { return succeeds("unshare", "--user", "--map-root-user", "--net", "--mount", "true") }),
	}
	Perf = Need{
		"the right to use perf: run make test as root, or set the sysctl kernel.perf_event_paranoid to 2",
		func() bool {
			text, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
			level, err := strconv.Atoi(strings.TrimSpace(string(text)))
			return err == nil && level <= 2 && unfiltered() || Root.Met()
		},
	}
)

func succeeds(args ...string) bool { return exec.Command(args[0], args[1:]...).Run() == nil }

// unfiltered reports whether no seccomp filter is in force. A container's forbids perf.
func unfiltered() bool {
	mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return err != nil || mode == 0
}

// Writable is the need for a device or a cgroup, which even root may lack.
func Writable(path string) Need {
	return Need{
		"the right to write to " + path + ": run make test as root, and in a container give it --privileged",
		func() bool { return unix.Access(path, unix.W_OK) == nil },
	}
}

// condaPackage is the need for one of the folders under PeersPath.
func condaPackage(folder string) Need {
	return Need{
		"packages from conda-forge: put micromamba on PATH, and run make test again",
		func() bool { return unix.Access(PeersPath(folder), unix.F_OK) == nil },
	}
}

// Check ends the test unless n is met.
func (n Need) Check(t T) {
	t.Helper()
	if n.Met() {
		return
	}
	test, isTest := t.(testing.TB)
	if !isTest {
		t.Fatalf("this needs %s", n.Advice)
	}
	if err := n.leaveOut(test.Name()); err != nil {
		t.Fatalf("%v", err)
	}
	test.Skip("this needs", n.Advice)
}

// CheckInTestMain ends the process unless n is met.
func (n Need) CheckInTestMain() {
	if n.Met() {
		return
	}
	if err := n.leaveOut("every test"); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println("skipped: these tests need", n.Advice)
	os.Exit(0)
}

// leaveOut adds a test to the list that tools/left-out prints.
func (n Need) leaveOut(test string) error {
	if os.Getenv("CI") != "" {
		return fmt.Errorf("no test may be left out when CI is set, and this one needs %s", n.Advice)
	}
	path := os.Getenv("DUNLIN_TEST_LEFT_OUT")
	if path == "" {
		return nil
	}
	list, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer list.Close()
	_, err = fmt.Fprintf(list, "%s\t%s\t%s\n", n.Advice, strings.TrimPrefix(absolute("."), ModuleRoot()+"/"), test)
	return err
}

// CheckNeeds checks for the needs that the words of a command show.
func CheckNeeds(t T, words ...string) {
	t.Helper()
	underPeers := regexp.MustCompile(regexp.QuoteMeta(PeersPath()) + `/(\w+)`)
	for _, match := range underPeers.FindAllStringSubmatch(strings.Join(words, " "), -1) {
		condaPackage(match[1]).Check(t)
	}
	if slices.Contains(words, TestbedPath("netns-hosts")) {
		Root.Check(t)
	}
}

// Require ends the test unless m is installed.
func (m MPI) Require(t T) {
	t.Helper()
	CheckNeeds(t, slices.Concat(m.Launcher, m.Env)...)
	if err := m.Installed(); err != nil {
		t.Fatalf("%v", err)
	}
}

// TestbedPath joins elements to tools/testbed.
func TestbedPath(elements ...string) string {
	return filepath.Join(ModuleRoot(), "tools", "testbed", filepath.Join(elements...))
}
