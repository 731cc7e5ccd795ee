package mpitest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// MPI describes one installed implementation.
type MPI struct {
	Name     string   // for people
	ID       string   // for flags and file names
	Banner   string   // how MPI_Get_library_version starts, with white space folded
	Library  string   // Dunlin's library for its ABI
	Wrappers Wrappers // compiler wrappers
	Flags    []string // what the wrappers need after the source file
	Launcher []string // mpiexec and the flags that it always needs
	Env      []string // NAME=value, for the wrappers and the launcher
	Install  string   // how to get it
}

// Wrappers holds a compiler wrapper for each language.
type Wrappers struct{ C, CXX, FixedForm, FreeForm string }

// Dunlin describes the build tree.
func Dunlin() MPI { return DunlinIn(BuildPath()) }

// DunlinIn describes any build tree or installation.
func DunlinIn(tree string) MPI {
	return MPI{
		Name: "Dunlin", ID: "dunlin", Banner: "Dunlin", Library: "libmpi.so.12",
		Wrappers: wrappers(tree+"/bin/", ""),
		Launcher: []string{tree + "/bin/mpiexec"},
		Install:  "run `make`, or set DUNLIN_BUILD to a build tree",
	}
}

// MPICH4 describes Debian's MPICH. It crawls with more ranks than cores.
func MPICH4() MPI {
	return MPI{
		Name: "MPICH 4.0", ID: "mpich4", Banner: "MPICH Version: 4.", Library: "libmpi.so.12",
		Wrappers: wrappers("", ".mpich"),
		Launcher: []string{"mpiexec.mpich"},
		Env:      []string{"UCX_TLS=self,sm"},
		Install:  "install the Debian packages mpich and libmpich-dev",
	}
}

// MPICH5 describes conda-forge's MPICH.
func MPICH5() MPI {
	return MPI{
		Name: "MPICH 5.0", ID: "mpich5", Banner: "MPICH Version: 5.", Library: "libmpi.so.12",
		Wrappers: wrappers(PeersPath("mpich5", "bin")+"/", ""),
		Flags:    []string{"-Wl,-rpath," + PeersPath("mpich5", "lib")},
		Launcher: []string{PeersPath("mpich5", "bin", "mpiexec")},
		// The wrappers default to conda's own compilers.
		Env:     []string{"UCX_TLS=self,sm", "MPICH_CC=gcc", "MPICH_CXX=g++", "MPICH_F77=gfortran", "MPICH_FC=gfortran"},
		Install: condaAdvice("mpich", "mpich5"),
	}
}

// MPICH5Fortran is MPICH5 with the later gfortran that its modules need.
func MPICH5Fortran() MPI {
	m := MPICH5()
	m.Env = append(m.Env, "MPICH_FC="+PeersPath("gfortran15", "bin", "x86_64-conda-linux-gnu-gfortran"))
	m.Flags = append(m.Flags, "--sysroot=/", "-B/usr/lib/x86_64-linux-gnu", "-Wl,--allow-shlib-undefined")
	return m
}

// OpenMPI4 describes Debian's Open MPI.
func OpenMPI4() MPI {
	return MPI{
		Name: "Open MPI 4.1", ID: "openmpi4", Banner: "Open MPI v4.", Library: "libmpi.so.40",
		Wrappers: wrappers("", ".openmpi"),
		Launcher: []string{"mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe"},
		Env:      []string{"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader"},
		Install:  "install the Debian packages openmpi-bin and libopenmpi-dev",
	}
}

// OpenMPI5 describes conda-forge's Open MPI.
func OpenMPI5() MPI {
	return MPI{
		Name: "Open MPI 5.0", ID: "openmpi5", Banner: "Open MPI v5.", Library: "libmpi.so.40",
		Wrappers: wrappers(PeersPath("openmpi5", "bin")+"/", ""),
		Launcher: []string{PeersPath("openmpi5", "bin", "mpiexec"), "--allow-run-as-root", "--oversubscribe"},
		Env:      []string{"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,sm", "OMPI_CC=gcc", "OMPI_CXX=g++", "OMPI_FC=gfortran"},
		Install:  condaAdvice("openmpi", "openmpi5"),
	}
}

// IntelMPI describes conda-forge's Intel MPI runtime. That has no headers, so C
// programs are built with MPICH's, which has the same ABI; no other language is.
func IntelMPI() MPI {
	lib := PeersPath("impi", "lib")
	return MPI{
		Name: "Intel MPI", ID: "impi", Banner: "Intel(R) MPI", Library: "libmpi.so.12",
		Wrappers: Wrappers{C: MPICH4().Wrappers.C},
		Flags:    []string{"-Wl,--as-needed", lib + "/libmpi.so.12", "-Wl,-rpath," + lib},
		Launcher: []string{PeersPath("impi", "bin", "mpiexec")},
		Env:      []string{"I_MPI_FABRICS=shm", "I_MPI_ROOT=" + PeersPath("impi")},
		Install:  condaAdvice("impi_rt", "impi") + ", and the Debian package libmpich-dev",
	}
}

// Peers lists the MPIs that Dunlin is compared with, installed or not.
func Peers() []MPI {
	return []MPI{IntelMPI(), MPICH4(), MPICH5(), OpenMPI4(), OpenMPI5()}
}

func wrappers(prefix, suffix string) Wrappers {
	return Wrappers{
		C:         prefix + "mpicc" + suffix,
		CXX:       prefix + "mpicxx" + suffix,
		FixedForm: prefix + "mpif77" + suffix,
		FreeForm:  prefix + "mpif90" + suffix,
	}
}

func condaAdvice(pkg, prefix string) string {
	return fmt.Sprintf("install conda-forge's %s into $DUNLIN_PEERS/%s (`make test` does)", pkg, prefix)
}

// Installed returns an error that says what to install, if anything is missing.
func (m MPI) Installed() error {
	for _, tool := range []string{m.Launcher[0], m.Wrappers.C} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%s is missing: %s: %w", m.Name, m.Install, err)
		}
	}
	return nil
}

// Reported tells whether version, a result of MPI_Get_library_version, is m's.
func (m MPI) Reported(version string) bool {
	return strings.HasPrefix(strings.Join(strings.Fields(version), " "), m.Banner)
}

// Job returns the command that runs a program on some ranks. The words follow
// `mpiexec -n ranks`: any launcher flags, then the program and its arguments.
func (m MPI) Job(ranks int, words ...string) Command {
	return m.Mpiexec(slices.Concat([]string{"-n", strconv.Itoa(ranks)}, words)...)
}

// Mpiexec returns the command that runs m's launcher with these arguments.
func (m MPI) Mpiexec(args ...string) Command {
	return Command{Args: slices.Concat(m.Launcher, args), Env: slices.Clone(m.Env), install: m.Install}
}

// DebugJob returns a job on Dunlin that reports its traffic. It has a folder of its own, for the files by which
// its ranks signal each other.
func DebugJob(t T, ranks int, words ...string) Command {
	c := Dunlin().Job(ranks, words...).WithEnv("DUNLIN_DEBUG=2")
	c.Dir = t.TempDir()
	return c
}

// Core returns the path of libdunlin.so, for an MPI from Dunlin or DunlinIn.
func (m MPI) Core() string { return filepath.Join(m.Launcher[0], "../../lib/libdunlin.so") }
