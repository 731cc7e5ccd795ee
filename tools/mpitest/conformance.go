package mpitest

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// Conformance is a self-checking program that any correct MPI passes. Its only
// output is the line "passed on N ranks of LIBRARY".
type Conformance struct {
	// Compile builds the program with an MPI's wrappers.
	Compile func(t *testing.T, m MPI) string
	// Reference is the vendor's MPI that checks the program itself.
	Reference      MPI
	ReferenceRanks int
	// Builders are the vendors' MPIs whose builds of the program must pass on Dunlin.
	Builders []MPI
}

// Thorough reports whether to run the cases that take too long for every change.
func Thorough() bool { return os.Getenv("DUNLIN_TEST_ALL") == "1" }

// Test runs the program in the ways that it must pass, each as a subtest.
func (c Conformance) Test(t *testing.T) {
	t.Parallel() // most of the time goes to the compiler
	dunlin := Dunlin()
	run := func(name string, builder, runner MPI, ranks int, env ...string) {
		t.Run(fmt.Sprintf("%s-%d", name, ranks), func(t *testing.T) {
			job := runner.Job(ranks, c.Compile(t, builder)).WithEnv(env...)
			RequirePassed(t, Run(t, job), runner, ranks)
		})
	}
	for _, ranks := range []int{1, 2, 3, 5} {
		run("dunlin", dunlin, dunlin, ranks)
	}
	c.testOverTCP(t)
	for _, builder := range c.Builders {
		run("dunlin-built-with-"+builder.ID, builder, dunlin, 2)
	}
	if !Thorough() {
		return
	}
	run("dunlin", dunlin, dunlin, 4)
	for _, builder := range c.Builders {
		run("dunlin-built-with-"+builder.ID, builder, dunlin, 3)
	}
	// The throttle makes MPICH 5 give up the core while it waits.
	run("reference", c.Reference, c.Reference, c.ReferenceRanks,
		"MPIR_CVAR_CH4_PROGRESS_THROTTLE=1", "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=50")
}

// testOverTCP runs the program with no shared memory, and then on 2 to 4 hosts that each have some.
func (c Conformance) testOverTCP(t *testing.T) {
	dunlin := Dunlin()
	t.Run("tcp-3", func(t *testing.T) {
		result := Run(t, dunlin.Job(3, c.Compile(t, dunlin)).WithEnv("DUNLIN_FABRICS=tcp", "DUNLIN_DEBUG=2"))
		RequirePassed(t, result, dunlin, 3)
		require.Equal(t, map[string]int{"tcp": 3}, result.Senders(), result)
	})
	count := 2 + len(t.Name())%3
	t.Run(fmt.Sprintf("%d-hosts", count), func(t *testing.T) {
		hosts, ranks := Hosts{Count: count}, 2*count-1
		result := hosts.Run(t, dunlin.Job(ranks, "-hosts", hosts.List(), "-ppn", "2", c.Compile(t, dunlin)).WithEnv("DUNLIN_DEBUG=2"))
		RequirePassed(t, result.Result, dunlin, ranks)
		require.GreaterOrEqual(t, result.Senders()["tcp"], count, result)
		require.Equal(t, ranks-1, result.Senders()["shm"], result)
	})
}
