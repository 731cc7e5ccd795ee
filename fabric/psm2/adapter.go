package psm2

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"dunlin/fabric"
	"dunlin/fabric/sys/memlock"
	"dunlin/fabric/sys/procfs"
)

// The library aborts the process for much that it could have refused. This file foresees those cases.

// adapters are a host's active units, as this rank's library will use them.
type adapters struct {
	units  []unit
	ranks  int // of this job, on this host
	getenv func(string) string
}

// inUse reports whether the library will ask the driver for a context.
func (a adapters) inUse() bool {
	devices := strings.ToLower(cmp.Or(a.getenv("PSM2_DEVICES"), "hfi"))
	return strings.Contains(devices, "hfi") || strings.Contains(devices, "ips") || strings.Contains(devices, "ipath")
}

func (u unit) subnet() string {
	gid := u.read("ports/1/gids/0")
	return gid[:min(len(gid), len("fe80:0000:0000:0000"))]
}

func (u unit) number() string { return u.name()[strings.LastIndexByte(u.name(), '_')+1:] }

// chosen returns the unit that HFI_UNIT names, or else one on the lowest subnet. Left to itself the library takes
// the nearest, and aborts when it is asked for another subnet. So it must be told, unless all are alike.
func (a adapters) chosen() (_ unit, mustTell bool) {
	if named := slices.IndexFunc(a.units, func(u unit) bool { return u.number() == a.getenv("HFI_UNIT") }); named >= 0 {
		return a.units[named], false
	}
	lowest := slices.MinFunc(a.units, func(u, v unit) int { return cmp.Compare(u.subnet(), v.subnet()) })
	return lowest, slices.ContainsFunc(a.units, func(u unit) bool { return u.subnet() != lowest.subnet() })
}

// reach describes whom the library can call. Between processes of one machine, which may be in separate
// containers or count as separate hosts, its only way is a file in /dev/shm and the other's process id.
func (a adapters) reach(usesFiles bool, host int) fabric.Reach {
	var shm, pids unix.Stat_t
	_, _ = unix.Stat("/dev/shm", &shm), unix.Stat("/proc/self/ns/pid", &pids) // what is missing tells no ranks apart
	files := fmt.Sprint(procfs.BootID(), shm.Dev, shm.Ino, pids.Ino)
	if !a.inUse() {
		return fabric.Reach{Segment: files}
	}
	u, _ := a.chosen()
	reach := fabric.Reach{Segment: u.subnet(), Adapter: a.units[0].subnet() + a.units[0].read("ports/1/lid"), Loopback: files}
	if !usesFiles { // Dunlin's own shared memory serves this host
		reach.Loopback = strconv.Itoa(host)
	}
	return reach
}

// candidates returns the units that the library may take.
func (a adapters) candidates() []unit {
	if u, mustTell := a.chosen(); mustTell || u.number() == a.getenv("HFI_UNIT") {
		return []unit{u}
	}
	return a.units
}

func (u unit) count(file string) int {
	n, _ := strconv.Atoi(u.read(file))
	return n
}

func (a adapters) contexts() (free, all int) {
	for _, u := range a.candidates() {
		free, all = free+u.count("nfreectxts"), all+u.count("nctxts")
	}
	return free, all
}

func (a adapters) contextsOfEach() (counts []int) {
	for _, u := range a.candidates() {
		counts = append(counts, u.count("nctxts"))
	}
	return counts
}

// sharers returns the most ranks that will have one context. The library divides all of them among one unit's.
func (a adapters) sharers() int {
	const most = 8
	contexts := slices.Min(a.contextsOfEach())
	if allowed, _ := strconv.Atoi(a.getenv("PSM2_MAX_CONTEXTS_PER_JOB")); allowed > 0 {
		contexts = min(contexts, allowed)
	}
	if each, _ := strconv.Atoi(a.getenv("PSM2_RANKS_PER_CONTEXT")); each > 0 {
		contexts = (a.ranks + each - 1) / each
	}
	if contexts == 0 {
		return 1
	}
	return min((a.ranks+contexts-1)/contexts, most)
}

// checkLimit refuses a memlock limit that is too low for the library to map a context's queues. The kernel holds
// each of a driver's mappings to the limit, but does not add them up. The largest has a part for each sharer.
func (a adapters) checkLimit(limit int) error {
	text, _ := os.ReadFile("/sys/module/hfi1/parameters/eager_buffer_size")
	eager, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if need := cmp.Or(eager, 8<<20) * a.sharers(); a.inUse() && limit < need {
		return fmt.Errorf("its queues take %d MiB, but this process %s", need>>20, memlock.Describe(limit))
	}
	// With a lower threshold it would try for ever to pin room for the smallest pieces, and for frames.
	const variable = "PSM2_MQ_RNDV_HFI_THRESH"
	if threshold, err := strconv.ParseUint(a.getenv(variable), 0, 32); err == nil && threshold < copiedPiece && a.pinnable(limit) < copiedPiece {
		return fmt.Errorf("%s=%d makes it pin more than the driver allows, since this process %s", variable, threshold, memlock.Describe(limit))
	}
	return nil
}

// copiedPiece is the most that the library receives by copying. For more, it pins the room and the adapter writes there.
// PSM2_TID=0 would make it copy all, but then crashes the rank when it sends to one without that setting.
const copiedPiece = 64000

// pinnable returns how much room the driver is sure to pin at once. It divides a quarter of the memlock limit among a unit's contexts.
func (a adapters) pinnable(limit int) int {
	const unlisted, partialPages = 8, 2 // it counts the contexts of its network interface too
	if !a.inUse() {
		return memlock.Unlimited
	}
	contexts, page := slices.Max(a.contextsOfEach()), os.Getpagesize()
	return (limit/page/(contexts+unlisted)/4 - partialPages) * page
}

// The failures of opening that the host may explain.
var (
	errNoContext  = errors.New("the adapter has no free context")
	errNoEndpoint = errors.New("cannot open an endpoint")
)

func (a adapters) explain(cause error) error {
	if errors.Is(cause, errNoContext) {
		free, all := a.contexts()
		return fmt.Errorf("%w. This job has %d ranks on this host, where %d of %d contexts are free now. "+
			"Let ranks share them with PSM2_RANKS_PER_CONTEXT (up to 8), run fewer ranks on each host, end other jobs that hold contexts, "+
			"or raise num_user_contexts of the hfi1 module", cause, a.ranks, free, all)
	}
	u, _ := a.chosen()
	if err := unix.Access("/dev/"+u.name(), unix.R_OK|unix.W_OK); err != nil && errors.Is(cause, errNoEndpoint) {
		return fmt.Errorf("%w. This process cannot use /dev/%s (%w): a container needs it passed in", cause, u.name(), err)
	}
	return cause
}
