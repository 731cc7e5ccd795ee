package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Allocated returns the hosts that a scheduler has given this job, or nil outside one.
func Allocated(getenv func(string) string) (List, error) {
	for _, source := range []struct {
		variable string
		read     func(value string) (List, error)
	}{
		{"SLURM_JOB_NODELIST", func(string) (List, error) { return Slurm(getenv) }},
		{"PBS_NODEFILE", readSlotPerLine},
		{"LSB_MCPU_HOSTS", parsePairs},
		{"LSB_DJOB_HOSTFILE", readSlotPerLine},
		{"LSB_HOSTS", func(value string) (List, error) { return atLeastOneSlot(Parse(value)) }},
		{"PE_HOSTFILE", func(path string) (List, error) { return readFile(path, parseGridEngineLine) }},
	} {
		if value := getenv(source.variable); value != "" {
			list, err := source.read(value)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", source.variable, err)
			}
			return list, nil
		}
	}
	if getenv("SLURM_HET_SIZE") != "" {
		return nil, errors.New("this Slurm allocation is heterogeneous: start the ranks with " +
			"`srun --mpi=pmi2 PROGRAM : PROGRAM`, or name the hosts with -hosts")
	}
	return nil, nil
}

// Slurm returns the nodes of the allocation, or nil outside one.
func Slurm(getenv func(string) string) (List, error) {
	list, err := parseWords(getenv("SLURM_JOB_NODELIST"))
	if len(list) == 0 {
		return nil, err
	}
	// Inside a step, the first describes only that step's nodes.
	for _, variable := range []string{"SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"} {
		if counts := parseSlurmCounts(getenv(variable)); len(counts) == len(list) {
			for i := range list {
				list[i].Slots = counts[i]
			}
			break
		}
	}
	return list, nil
}

// parseSlurmCounts reads "2(x3),1" as 2, 2, 2, 1, and returns nil for anything else.
func parseSlurmCounts(text string) []int {
	var counts []int
	for item := range strings.SplitSeq(text, ",") {
		value, times, _ := strings.Cut(strings.TrimSuffix(item, ")"), "(x")
		count, errCount := parseCount(value)
		repeats, errRepeats := parseCount(cmp.Or(times, "1"))
		if errCount != nil || errRepeats != nil || len(counts)+repeats > CountMax {
			return nil
		}
		counts = append(counts, slices.Repeat([]int{count}, repeats)...)
	}
	return counts
}

func readSlotPerLine(path string) (List, error) { return atLeastOneSlot(ReadFile(path)) }

func atLeastOneSlot(list List, err error) (List, error) {
	for i := range list {
		list[i].Slots = max(list[i].Slots, 1)
	}
	return list, err
}

// parsePairs reads LSF's "a 4 b 2".
func parsePairs(text string) (List, error) {
	var words []string
	for pair := range slices.Chunk(strings.Fields(text), 2) {
		if len(pair) < 2 {
			return nil, errors.New("expected a number of slots after each host")
		}
		words = append(words, pair[0]+":"+pair[1])
	}
	return Parse(strings.Join(words, ","))
}

// parseGridEngineLine reads "host slots queue processors".
func parseGridEngineLine(line string) (List, error) {
	fields := strings.Fields(line)
	return parseLine(strings.Join(fields[:min(2, len(fields))], " "))
}
