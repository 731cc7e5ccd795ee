// Package host tests that gfortran's runtime and tools work as they do without MPI.
package host

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

var dunlin = mpitest.Dunlin()

const traps = "-ffpe-trap=invalid,zero,overflow,underflow,denormal"

// At STOP, gfortran notes any floating-point exception that is signalling. -ffast-math flushes to zero.
func TestFloatingPointModesStayOutOfTheLibrary(t *testing.T) {
	for _, flag := range []string{"-O1", traps, "-ffast-math"} {
		t.Run(flag, func(t *testing.T) {
			program := mpitest.Compile(t, dunlin, "programs/numerics.f90", flag)
			result := mpitest.Run(t, dunlin.Job(2, program)).RequireSuccess(t)
			require.Empty(t, result.Stdout+result.Stderr)
		})
	}
}

func TestFaultInUserOpGetsGfortransBacktrace(t *testing.T) {
	program := mpitest.Compile(t, dunlin, "programs/faulty_op.f90", traps)
	for mistake, signal := range map[string]syscall.Signal{"pointer": syscall.SIGSEGV, "overflow": syscall.SIGFPE} {
		t.Run(mistake, func(t *testing.T) {
			result := mpitest.Run(t, dunlin.Job(1, "sh", "-c", `ulimit -c 0; exec "$0" "$1"`, program, mistake))
			require.Equal(t, 128+int(signal), result.Status, result)
			require.Regexp(t, `(?s)Backtrace for this error:.* in \S*faulty_product\s+at \S*faulty_op.f90:\d+`, result.Stderr)
			require.NotRegexp(t, `goroutine|fatal error|panic`, result.Stderr)
		})
	}
}
