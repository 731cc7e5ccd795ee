// Package procfs reads what /proc says about this host and its processes. What is hidden from this user reads as empty.
package procfs

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A Process is one that exists or existed. The zero Process stands for one that cannot be seen.
type Process struct {
	ID, ParentID int
	Name         string

	proc string // where /proc is
}

// Self goes by /proc's numbers, which differ from getpid's in some containers.
func Self() Process { return Read("/proc", "self") }

// Of returns the process with an id.
func Of(id int) Process { return Read("/proc", strconv.Itoa(id)) }

// Read returns the process of a folder in the /proc that is mounted at proc.
func Read(proc, folder string) Process {
	p := Process{proc: proc}
	p.ID, _ = strconv.Atoi(folder)
	status, _ := os.ReadFile(filepath.Join(proc, folder, "status"))
	for line := range strings.Lines(string(status)) {
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ":\t"); field {
		case "Name":
			p.Name = value
		case "Tgid":
			p.ID, _ = strconv.Atoi(value)
		case "PPid":
			p.ParentID, _ = strconv.Atoi(value)
		}
	}
	return p
}

// Status returns a field of the process's status file, such as "T (stopped)" for "State", or "".
func (p Process) Status(field string) string {
	_, rest, _ := strings.Cut("\n"+p.read("status"), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// Namespace identifies this process's namespace of a kind, such as "pid" or "net". It is empty if /proc does not tell.
func Namespace(kind string) string {
	name, _ := os.Readlink("/proc/self/ns/" + kind)
	return name
}

// All yields every process.
func All(yield func(Process) bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil && !yield(Process{ID: id, proc: "/proc"}) {
			return
		}
	}
}

// Parent returns the process's parent.
func (p Process) Parent() Process { return Read(p.proc, strconv.Itoa(p.ParentID)) }

// Lineage yields the process and then its ancestors.
func (p Process) Lineage(yield func(Process) bool) {
	for p.ID != 0 && yield(p) {
		p = p.Parent()
	}
}

// Children returns the ids of the process's children, or none if the kernel does not list them.
func (p Process) Children() (ids []int) {
	threads, _ := os.ReadDir(p.Path("task"))
	for _, thread := range threads {
		for word := range strings.FieldsSeq(p.read("task/" + thread.Name() + "/children")) {
			id, _ := strconv.Atoi(word)
			ids = append(ids, id)
		}
	}
	return ids
}

// StartsRanks reports whether the process has the name of a launcher's parent of ranks.
func (p Process) StartsRanks() bool {
	return slices.Contains([]string{
		"slurmstepd", "hydra_pmi_proxy", "pmi_proxy", "orted", "orterun", "prted", "prte", "prterun",
		"mpiexec", "mpirun", "mpiexec.dunlin", "mpirun.dunlin", "mpiexec.openmpi", "mpirun.openmpi",
	}, p.Name)
}

// Path returns that of a file in the process's folder.
func (p Process) Path(file string) string { return filepath.Join(p.proc, strconv.Itoa(p.ID), file) }

func (p Process) read(file string) string {
	if p.ID == 0 {
		return ""
	}
	text, _ := os.ReadFile(p.Path(file))
	return string(text)
}

// Variables are an environment.
type Variables map[string]string

// Get returns "" for a variable that is not set.
func (v Variables) Get(name string) string { return v[name] }

// Environment returns the variables that the process started with, or nil if they are hidden or there are none.
func (p Process) Environment() Variables {
	text := p.read("environ")
	if text == "" {
		return nil
	}
	variables := Variables{}
	for setting := range strings.SplitSeq(text, "\x00") {
		name, value, _ := strings.Cut(setting, "=")
		variables[name] = value
	}
	return variables
}

// Command returns the process's arguments, with the program first.
func (p Process) Command() []string {
	return strings.Split(strings.TrimSuffix(p.read("cmdline"), "\x00"), "\x00")
}

// NamedBy reports whether a command ends with the process's own, as "timeout 60 env -i ./solver input" does.
// The words before are then only a way to run it, unless they are a script that uses its arguments.
func (p Process) NamedBy(command []string) bool {
	own := p.Command()
	start := len(command) - len(own)
	// A container's runtime may have looked the program up.
	return start >= 0 && own[0] != "" && (command[start] == own[0] || command[start] == filepath.Base(own[0])) && slices.Equal(own[1:], command[start+1:]) &&
		!slices.ContainsFunc(command[:start], func(word string) bool { return strings.Contains(word, "$") })
}

// Files yields the path of the file behind each part of the process's memory.
func (p Process) Files() iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(p.read("maps")) {
			if start := strings.IndexByte(line, '/'); start >= 0 && !yield(strings.TrimSuffix(strings.TrimSuffix(line[start:], "\n"), " (deleted)")) {
				return
			}
		}
	}
}

// Mapped returns the first of Files whose name starts with prefix, or "".
func (p Process) Mapped(prefix string) string {
	for path := range p.Files() {
		if strings.HasPrefix(filepath.Base(path), prefix) {
			return path
		}
	}
	return ""
}

// Mark puts a name into this process's memory map, where its descendants can find it whatever their
// environment. They must manage without it, so a failure is not reported.
func Mark(name string) {
	if file, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC); err == nil {
		_, _ = unix.Mmap(file, 0, 1, unix.PROT_NONE, unix.MAP_PRIVATE)
		unix.Close(file)
	}
}

// Marked returns the process's Mark that starts with prefix, or "".
func (p Process) Marked(prefix string) string {
	return strings.TrimPrefix(p.Mapped("memfd:"+prefix), "/memfd:")
}
