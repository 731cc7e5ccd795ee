package dyn

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"dunlin/core/boot/pmi"
	"dunlin/core/errs"
	"dunlin/core/std"
	"dunlin/fabric/sys/fpmode"
)

// MaxRanks is the size of the largest job that mpiexec starts.
const MaxRanks = 1 << 20

// Hints looks up a key of an info object.
type Hints func(key string) (value string, found bool)

func badHint(key, value, wanted string) error {
	return errs.New(std.ERR_INFO_VALUE, "the info key %s is %.60q, and must be %s", key, value, wanted)
}

// Plan applies a command's hints. room is how many processes the job's hosts have slots for, or 0 if
// that is not known. The result has no ranks if the key soft allows that.
func Plan(args []string, maxProcs, appNum, room int, hints Hints) (p pmi.Program, err error) {
	get := func(key string) string {
		value, _ := hints(key)
		return value
	}
	p = pmi.Program{
		Ranks: maxProcs, AppNum: appNum, Args: args, Dir: cmp.Or(get("wdir"), get("PMIX_WDIR"), get("pmix.wdir")), Path: get("path"),
		Env: strings.FieldsFunc(get("env")+"\n"+get("PMIX_ENVAR")+"\n"+get("ompi_param"), func(r rune) bool { return r == '\n' }),
	}
	if p.Placement = pmi.ReadPlacement(get); p.AddsHosts() {
		room = 0
	}
	for _, setting := range p.Env {
		if strings.IndexByte(setting, '=') < 1 {
			return p, badHint("env", setting, "lines of the form NAME=value")
		}
	}
	if text, found := hints("appnum"); found {
		number, err := strconv.ParseUint(text, 10, 31)
		if p.AppNum = int(number); err != nil {
			return p, badHint("appnum", text, "a whole number")
		}
	}
	if text, found := hints("soft"); found {
		p.Ranks, err = softCount(text, maxProcs, room)
	}
	return p, err
}

// softCount returns the largest of the allowed numbers that there is room for, or else the smallest above that.
func softCount(text string, maxProcs, room int) (int, error) {
	if room <= 0 || room > maxProcs {
		room = maxProcs
	}
	fitting, beyond := -1, maxProcs+1
	for triplet := range strings.SplitSeq(text, ",") {
		first, last, stride, ok := parseTriplet(triplet)
		if !ok {
			return 0, badHint("soft", text, "a list such as 2:10:2,7")
		}
		if first <= room {
			fitting = max(fitting, min(last, room)-(min(last, room)-first)%stride)
			first += ((room-first)/stride + 1) * stride
		}
		if first <= last {
			beyond = min(beyond, first)
		}
	}
	switch {
	case fitting > 0 || fitting == 0 && beyond > maxProcs:
		return fitting, nil
	case beyond <= maxProcs:
		return beyond, nil
	}
	return 0, errs.New(std.ERR_SPAWN, "the info key soft, %.60q, allows no number from 0 to maxprocs, %d", text, maxProcs)
}

// parseTriplet reads a, a:b or a:b:c, and returns it in rising order.
func parseTriplet(text string) (first, last, stride int, ok bool) {
	var numbers []int
	for word := range strings.SplitSeq(text, ":") {
		n, err := strconv.ParseInt(strings.TrimSpace(word), 10, 32)
		if numbers = append(numbers, int(n)); err != nil || len(numbers) > 3 {
			return 0, 0, 0, false
		}
	}
	first, last, stride = numbers[0], numbers[min(1, len(numbers)-1)], 1
	if len(numbers) == 3 {
		stride = numbers[2]
	}
	if stride < 0 && last <= first {
		first, last, stride = first-(first-last)/stride*stride, first, -stride
	}
	return first, last, stride, stride > 0 && first <= last
}

// Timeout returns how long MPI_Comm_connect waits to be accepted.
func Timeout(hints Hints, usual time.Duration) (time.Duration, error) {
	text, found := hints("timeout")
	if !found {
		return usual, nil
	}
	fpmode.Default()
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(seconds) || seconds < 0 || seconds > math.MaxInt32 {
		return 0, badHint("timeout", text, "a number of seconds, or 0 for no limit")
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
