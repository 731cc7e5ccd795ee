package main

import (
	"context"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// IMB prints hundredths of a microsecond, which cannot tell one empty collective from another.
func imbCases() (cases []benchCase) {
	add := func(benchmark, shares string, sizes []int) {
		for _, size := range sizes {
			cases = append(cases, benchCase{scene{name: "IMB " + benchmark, ranks: 2, shares: shares}, formatSize(size), benchmark, size, sweepTarget})
		}
	}
	add("PingPong", "", append([]int{0}, powersOfTwo(1, largestSweep)...))
	for _, benchmark := range []string{"Sendrecv", "Allreduce", "Bcast", "Alltoall"} {
		add(benchmark, "to 4 MiB", powersOfTwo(4, 4*miB))
	}
	return cases
}

// imb is a copy of Intel's binary, out of reach of its run path, and an MPI with the same ABI.
type imb struct {
	mpitest.MPI
	program string
	library string // what it must load, unless that is Dunlin
}

func withIMB(_ context.Context, dir string, mpis []mpitest.MPI) (contenders []*contender, err error) {
	binary, err := os.ReadFile(mpitest.PeersPath("impi", "bin", "IMB-MPI1"))
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, mpitest.IntelMPI().Install)
	}
	program := filepath.Join(dir, "imb", "bin", "IMB-MPI1")
	if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
		return nil, err
	}
	if err := os.WriteFile(program, binary, 0o755); err != nil {
		return nil, err
	}
	for _, m := range among(mpis, mpitest.Dunlin(), mpitest.IntelMPI(), mpitest.MPICH4(), mpitest.MPICH5()) {
		b := imb{MPI: m, program: program}
		switch m.ID {
		case mpitest.Dunlin().ID: // its launcher swaps it in
		case mpitest.MPICH4().ID:
			if b.library, err = linkDebianMPICH(dir); err != nil {
				return nil, err
			}
		default:
			b.library = mpitest.PeersPath(m.ID, "lib", m.Library)
		}
		contenders = append(contenders, newContender(m, b.run))
	}
	return contenders, nil
}

// linkDebianMPICH gives Debian's library the name that everyone else uses.
func linkDebianMPICH(dir string) (link string, err error) {
	found, _ := filepath.Glob("/usr/lib/*/libmpich.so.12")
	if len(found) == 0 {
		return "", fmt.Errorf("libmpich.so.12 is missing: %s", mpitest.MPICH4().Install)
	}
	link = filepath.Join(dir, "imb", mpitest.MPICH4().Library)
	return link, os.Symlink(found[0], link)
}

func (b imb) run(ctx context.Context, job []benchCase, _ time.Duration) ([]float64, error) {
	var result mpitest.Result
	if err := mpitest.Attempt(ctx, filepath.Dir(b.program), func(t mpitest.T) { result = b.launch(t, job) }); err != nil {
		return nil, err
	}
	return parseIMB(result.Stdout, job)
}

func (b imb) launch(t mpitest.T, job []benchCase) mpitest.Result {
	var benchmarks, sizes []string
	for _, c := range job {
		benchmarks = append(benchmarks, c.kernel)
		if size := fmt.Sprintln(c.bytes); !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	sizesFile, ranks := filepath.Join(t.TempDir(), "sizes"), job[0].scene.ranks
	require.NoError(t, os.WriteFile(sizesFile, []byte(strings.Join(sizes, "")), 0o644))
	limit := fmt.Sprint(bits.Len(uint(slices.MaxFunc(job, func(a, b benchCase) int { return a.bytes - b.bytes }).bytes - 1))) // or IMB cuts every size to 4 MiB
	command, log := mpitest.LogLoader(t, b.Job(ranks, append([]string{b.program, "-msglog", limit, "-msglen", sizesFile}, slices.Compact(benchmarks)...)...))
	if b.library == "" {
		result := mpitest.Run(t, command).RequireSuccess(t)
		log.RequirePeer(t, b.Core(), ranks, result)
		return result
	}
	result := mpitest.Run(t, command.WithEnv("LD_LIBRARY_PATH="+filepath.Dir(b.library))).RequireSuccess(t)
	log.RequirePeer(t, b.library, ranks, result)
	return result
}

// parseIMB takes the slowest rank's time, where a table has several.
func parseIMB(output string, job []benchCase) (times []float64, err error) {
	found, benchmark, column := map[string]float64{}, "", -1
	for line := range strings.Lines(output) {
		switch words := strings.Fields(line); {
		case len(words) < 3:
		case words[1] == "Benchmarking":
			benchmark, column = words[2], -1
		case words[0] == "#bytes":
			column = max(slices.Index(words, "t[usec]"), slices.Index(words, "t_max[usec]"))
		case column >= 0 && column < len(words):
			if microseconds, err := strconv.ParseFloat(words[column], 64); err == nil {
				found[benchmark+":"+words[0]] = microseconds / 1e6
			}
		}
	}
	for _, c := range job {
		if !(found[c.word()] > 0) {
			return times, fmt.Errorf("no time in:\n%s", output)
		}
		times = append(times, found[c.word()])
	}
	return times, nil
}
