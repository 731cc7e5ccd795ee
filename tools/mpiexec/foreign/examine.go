package foreign

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dunlin/core/boot/pmi"
	"dunlin/fabric/sys/procfs"
	"dunlin/fabric/sys/settings"
	"dunlin/tools/swap"
)

const openMPIAdvice = ", which Dunlin cannot replace there and mpiexec cannot start (use that MPI's own launcher, or see `dunlin info`)"

// examine returns the zero Finding for a process that has no MPI, or whose MPI will join the job or report why it cannot.
func (w *Watcher) examine(p procfs.Process) (found Finding) {
	// A process shows no environment and no root while it starts or ends. Its command, read last, tells that it has not.
	before := p.Environment()
	library, openMPI := librariesOf(p)
	ours := library != "" && isDunlins(p, library)
	env, command := p.Environment(), p.Command()
	if alone, _ := settings.Alone.Read(env.Get); alone == 1 || command[0] == "" || env["PMIX_NAMESPACE"] != "" {
		return found
	}
	switch {
	case library == "":
		found = w.examineProgram(p)
	case filepath.Base(library) == swap.CoreLibrary:
		if env["PMI_RANK"] == "" {
			found.Why = "runs on Dunlin, but has lost both mpiexec's variables and its descriptors"
		}
		return w.name(found, p, command)
	case ours:
		return found
	case openMPI || isUnswappable(filepath.Base(library)):
		found = Finding{Why: "runs on " + library + openMPIAdvice, CannotJoin: true}
	default:
		found.Why = "runs on " + library + ", and not on Dunlin"
	}
	if found.Why != "" && !found.CannotJoin && before[pmi.DescriptorVariable]+env[pmi.DescriptorVariable] == "" {
		found.Why, found.CannotJoin = found.Why+", and a wrapper has cleared "+pmi.DescriptorVariable+" (keep the environment, or put `dunlin exec` after the wrapper)", true
	}
	return w.name(found, p, command)
}

func (w *Watcher) name(found Finding, p procfs.Process, command []string) Finding {
	if found.Why != "" {
		found.Program, found.Named = command[0], p.ID == w.pid || p.NamedBy(w.command)
	}
	return found
}

// librariesOf returns Dunlin's core if that is loaded, or else the first MPI library.
func librariesOf(p procfs.Process) (library string, openMPI bool) {
	for path := range p.Files() {
		switch name := filepath.Base(path); {
		case name == swap.CoreLibrary:
			return path, false
		case strings.HasPrefix(name, "libopen-pal"):
			openMPI = true
		case isMPI(name) && (library == "" || isDunlins(p, path)):
			library = path // Dunlin's front end comes before a vendor's library beside it
		}
	}
	return library, openMPI
}

// isDunlins also knows a tree in the process's container.
func isDunlins(p procfs.Process, library string) bool {
	_, err := os.Stat(filepath.Join(p.Path("root"), filepath.Dir(library), swap.CoreLibrary))
	return err == nil
}

func isMPI(name string) bool {
	stem, _, _ := strings.Cut(name, ".so")
	return stem != name && slices.Contains([]string{"libmpi", "libmpich", "libmpi_abi"}, stem)
}

// isUnswappable reports whether a name is that of a release of Open MPI whose ABI Dunlin lacks.
func isUnswappable(name string) bool {
	version, found := strings.CutPrefix(name, "libmpi.so.")
	major, _, _ := strings.Cut(version, ".")
	return found && major != "12" && major != "40"
}

// examineProgram reads a file only when it is seen again, so that a rank which soon joins costs nothing.
func (w *Watcher) examineProgram(p procfs.Process) Finding {
	path, err := os.Readlink(p.Path("exe"))
	found, seen := w.files[path]
	switch {
	case err != nil:
	case !seen:
		w.files[path] = nil
	case found == nil:
		found = new(examineFile(p.Path("exe")))
		if again, _ := os.Readlink(p.Path("exe")); again != path {
			break // it has gone on to another program
		}
		w.files[path] = found
		fallthrough
	default:
		return *found
	}
	return Finding{}
}

func examineFile(path string) (found Finding) {
	defer func() { _ = recover() }() // debug/elf does not promise to survive a malformed file
	file, err := elf.Open(path)
	if err != nil {
		return found
	}
	defer file.Close()
	needed, _ := file.ImportedLibraries()
	switch i := slices.IndexFunc(needed, isMPI); {
	case i < 0:
	case isUnswappable(needed[i]):
		return Finding{Why: "needs " + needed[i] + openMPIAdvice, CannotJoin: true}
	case needed[i] == "libmpi.so.40" && swap.IgnoredBy(path):
		return Finding{Why: "is set-user-ID or set-group-ID, and needs " + needed[i] + openMPIAdvice, CannotJoin: true}
	default:
		return found
	}
	switch swap.LinkedIn(file) {
	case swap.OpenMPI:
		return Finding{Why: "has its own MPI, an Open MPI that is linked in statically" + openMPIAdvice, CannotJoin: true}
	case swap.MPICH:
		found.Why = "has its own MPI, which is linked in statically"
	}
	return found
}
