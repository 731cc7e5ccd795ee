package core

import (
	"math"
	"os"
	"strconv"
	"strings"

	"dunlin/core/attr"
	"dunlin/core/handle"
	"dunlin/core/info"
	"dunlin/core/std"
)

func (p *Process) defineEnvironment() {
	define := func(id handle.ID, value *attr.Value) {
		p.Keys.Define(id, &attr.Key{ID: id, Kind: handle.Comm, Predefined: value})
	}
	define(std.TAG_UB, &attr.Value{Form: attr.Integer, Word: math.MaxInt32})
	define(std.HOST, &attr.Value{Form: attr.Rank, Word: std.PROC_NULL})
	define(std.IO, &attr.Value{Form: attr.Rank, Word: std.ANY_SOURCE})
	define(std.WTIME_IS_GLOBAL, &attr.Value{Form: attr.Integer})
	define(std.LASTUSEDCODE, &p.errorCodes.lastUsed)
	// What the launcher does not know stays unset.
	var number, universe *attr.Value
	facts := p.connection.Job.Facts()
	if facts.AppNum >= 0 {
		number = &attr.Value{Form: attr.Integer, Word: int64(facts.AppNum)}
	}
	if facts.UniverseSize > 0 {
		universe = &attr.Value{Form: attr.Integer, Word: int64(max(facts.UniverseSize, facts.Size))}
	}
	define(std.APPNUM, number)
	define(std.UNIVERSE_SIZE, universe)
}

var threadLevels = map[int]string{
	std.THREAD_SINGLE: "MPI_THREAD_SINGLE", std.THREAD_FUNNELED: "MPI_THREAD_FUNNELED",
	std.THREAD_SERIALIZED: "MPI_THREAD_SERIALIZED", std.THREAD_MULTIPLE: "MPI_THREAD_MULTIPLE",
}

// describeEnvironment returns how the process was started. The job is known only after MPI_Init.
func (p *Process) describeEnvironment(withJob bool) *info.Info {
	described := info.New()
	set := func(key, value string) {
		if value != "" {
			_ = described.Set(key, value) // one that is too long is left out
		}
	}
	if len(os.Args) > 0 {
		set("command", os.Args[0])
		set("argv", strings.Join(os.Args[1:], " "))
	}
	host, _ := os.Hostname()
	set("host", host)
	directory, _ := os.Getwd()
	set("wdir", directory)
	if withJob {
		// It counts the ranks of this program alone, which few launchers tell.
		if ranks := p.connection.Job.Facts().AppSize; ranks > 0 {
			set("maxprocs", strconv.Itoa(ranks))
		}
		set("thread_level", threadLevels[p.worldLevel])
	}
	return described
}

// GetProcessorName implements MPI_Get_processor_name. The name need not resolve.
func (p *Process) GetProcessorName() (string, error) {
	if p.processorName == nil {
		name, err := os.Hostname()
		if err != nil {
			return "", err
		}
		p.processorName = &name
	}
	return *p.processorName, nil
}
