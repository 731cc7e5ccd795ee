package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"dunlin/tools/mpitest"
)

//go:embed kernels/kernels.c
var kernelsSource []byte

// A contender is an MPI, with its build of the kernels and its times so far.
type contender struct {
	mpitest.MPI
	program string
	seconds map[benchCase][]float64 // one for each round
	failed  map[benchCase]bool
}

// newContender builds the kernels with m's wrapper, to be started by m's launcher.
func newContender(ctx context.Context, m mpitest.MPI, dir string) (*contender, error) {
	source := filepath.Join(dir, "kernels.c")
	if err := os.WriteFile(source, kernelsSource, 0o644); err != nil {
		return nil, err
	}
	c := &contender{m, filepath.Join(dir, m.ID), map[benchCase][]float64{}, map[benchCase]bool{}}
	// GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short.
	return c, m.Build(ctx, source, c.program, "-O2", "-Wno-stringop-overflow")
}

// measure launches one job and records a time for each of its cases. A job that
// has failed once is not tried again, so a hang costs only one timeout.
func (c *contender) measure(ctx context.Context, job []benchCase, budget time.Duration) error {
	if c.failed[job[0]] {
		return nil
	}
	timings, err := c.run(ctx, job, budget)
	for i, benchCase := range job {
		if err != nil {
			c.failed[benchCase] = true
		} else {
			c.seconds[benchCase] = append(c.seconds[benchCase], timings[i].seconds)
		}
	}
	return err
}

// A timing is what one launch found for one case.
type timing struct {
	seconds    float64
	operations int64 // in all its batches
}

func (c *contender) run(ctx context.Context, job []benchCase, budget time.Duration) ([]timing, error) {
	words := []string{c.program}
	if job[0].kernel != emptyJob {
		words = append(words, fmt.Sprint(budget.Seconds()))
		for _, benchCase := range job {
			words = append(words, benchCase.word())
		}
	}
	if job[0].scene == twoHosts {
		return c.runAcrossHosts(ctx, job, words, budget)
	}
	confine, err := confinement(job[0].scene.cores)
	if err != nil {
		return nil, err
	}
	// Ranks are confined too, because some launchers rebind them.
	command := c.Job(job[0].scene.ranks, slices.Concat(confine, words)...)
	command.Args = slices.Concat(confine, command.Args)
	return c.launch(ctx, command, job, budget)
}

func (c *contender) launch(ctx context.Context, command mpitest.Command, job []benchCase, budget time.Duration) ([]timing, error) {
	command.Timeout = 30*time.Second + 10*time.Duration(len(job))*budget
	result, err := command.Run(ctx)
	var timings []timing
	if err == nil {
		timings, err = parseTimings(result, c.MPI, job)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%v", c.Name, err, result)
	}
	return timings, nil
}

// parseTimings accepts only a complete run, on the right library, as one job.
func parseTimings(result mpitest.Result, m mpitest.MPI, job []benchCase) ([]timing, error) {
	ranks := job[0].scene.ranks
	version, found := strings.CutPrefix(result.Stdout, fmt.Sprintf("%d ranks of ", ranks))
	if result.Status != 0 || !found || !m.Reported(version) {
		return nil, fmt.Errorf("not a successful run of %d ranks on this library", ranks)
	}
	if job[0].kernel == emptyJob {
		return []timing{{result.Elapsed.Seconds(), 1}}, nil
	}
	lines := strings.Split(version, "\n")[1:]
	timings := make([]timing, len(job))
	for i, benchCase := range job {
		if i >= len(lines) {
			return nil, fmt.Errorf("no time for %v", benchCase)
		}
		if _, err := fmt.Sscanf(lines[i], benchCase.word()+" %g %d", &timings[i].seconds, &timings[i].operations); err != nil {
			return nil, fmt.Errorf("no time for %v: %w", benchCase, err)
		}
	}
	return timings, nil
}

// confinement returns the words that keep a command on some of our CPUs, if any are needed.
func confinement(cores int) ([]string, error) {
	if cores == 0 || runtime.NumCPU() <= cores {
		return nil, nil
	}
	cpus, err := firstCPUs(cores)
	return []string{"taskset", "-c", strings.Join(cpus, ",")}, err
}

// firstCPUs returns up to that many of the CPUs that we may use.
func firstCPUs(cores int) ([]string, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, fmt.Errorf("reading the CPU affinity: %w", err)
	}
	var cpus []string
	for cpu := 0; len(cpus) < min(cores, allowed.Count()); cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, strconv.Itoa(cpu))
		}
	}
	return cpus, nil
}
