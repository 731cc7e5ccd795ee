package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dunlin/tools/mpitest"
)

// kernels is one MPI's build of the program in the folder of that name.
type kernels struct {
	mpitest.MPI
	program string
}

// buildKernels uses m's wrapper. A build that an earlier part left in dir serves again.
func buildKernels(ctx context.Context, m mpitest.MPI, dir string) (kernels, error) {
	k := kernels{m, filepath.Join(dir, strings.ReplaceAll(m.Name, " ", "-"))}
	if _, err := os.Stat(k.program); err == nil {
		return k, nil
	}
	sources, _ := filepath.Glob(inRepository("tools/bench/kernels/*.c"))
	if len(sources) == 0 {
		return k, errors.New("run this inside Dunlin's source tree")
	}
	// GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short.
	flags := append(sources[1:], "-O2", "-g0", "-Wno-stringop-overflow")
	// Intel's library is among m's flags, and must follow every source.
	m.Flags = slices.Concat(flags, m.Flags)
	return k, m.Build(ctx, sources[0], k.program)
}

func withKernels(ctx context.Context, dir string, mpis []mpitest.MPI) (contenders []*contender, err error) {
	for _, m := range mpis {
		k, err := buildKernels(ctx, m, dir)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, newContender(m, k.run))
	}
	return contenders, nil
}

func (k kernels) run(ctx context.Context, job []benchCase, budget time.Duration) ([]float64, error) {
	words, s := k.words(job, budget), job[0].scene
	if s == twoHosts {
		return k.runAcrossHosts(ctx, job, words, budget)
	}
	return k.launch(ctx, confinedJob(k.MPI, s, words...), job, budget)
}

func (k kernels) words(job []benchCase, budget time.Duration) []string {
	if job[0].kernel == emptyJob {
		return []string{k.program}
	}
	words := []string{k.program, fmt.Sprint(budget.Seconds())}
	if job[0].scene.threads {
		words = append(words, "threads")
	}
	if job[0].scene == twoHosts {
		words = append(words, "link")
	}
	for _, c := range job {
		words = append(words, c.word())
	}
	return words
}

func (k kernels) launch(ctx context.Context, command mpitest.Command, job []benchCase, budget time.Duration) ([]float64, error) {
	command.Timeout = time.Minute + 10*time.Duration(len(job))*budget
	result, runErr := command.Run(ctx)
	times, err := parseTimes(result, k.MPI, job)
	if err = errors.Join(runErr, err); err != nil {
		return times, fmt.Errorf("%w\n%v", err, result)
	}
	return times, nil
}

// parseTimes accepts only a run on the right library, as one job.
func parseTimes(result mpitest.Result, m mpitest.MPI, job []benchCase) (times []float64, err error) {
	ranks := job[0].scene.ranks
	first, rest, _ := strings.Cut(result.Stdout, "\n")
	if version, found := strings.CutPrefix(first, fmt.Sprintf("%d ranks of ", ranks)); !found || !m.Reported(version) {
		return nil, fmt.Errorf("not a run of %d ranks on this library", ranks)
	}
	if job[0].kernel == emptyJob {
		times = []float64{result.Elapsed.Seconds()}
	}
	for _, c := range job[len(times):] {
		var line string
		var seconds float64
		var operations, carried int64
		line, rest, _ = strings.Cut(rest, "\n")
		if _, err := fmt.Sscanf(line, c.word()+" %g %d %d", &seconds, &operations, &carried); err != nil {
			return times, fmt.Errorf("no time: %w", err)
		}
		if c.scene == twoHosts {
			if err := checkTraffic(c, operations, carried); err != nil {
				return times, err
			}
		}
		times = append(times, seconds)
	}
	if result.Status != 0 {
		return times, errors.New("the job failed")
	}
	return times, nil
}
