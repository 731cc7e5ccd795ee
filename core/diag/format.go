package diag

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Numbers writes ascending numbers as 0-3,8, and stays short however many there are.
func Numbers(numbers []int) string {
	const most = 6
	var spans []string
	for rest := numbers; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		span := strconv.Itoa(rest[0])
		if n > 1 {
			span += "-" + strconv.Itoa(rest[n-1])
		}
		spans, rest = append(spans, span), rest[n:]
	}
	if len(spans) > most {
		return fmt.Sprintf("%s,...,%s (%d in all)", strings.Join(spans[:most/2], ","), spans[len(spans)-1], len(numbers))
	}
	return strings.Join(spans, ",")
}

// Ranks is Numbers with its noun.
func Ranks(numbers []int) string {
	if len(numbers) == 1 {
		return "rank " + Numbers(numbers)
	}
	return "ranks " + Numbers(numbers)
}

// Hosts names a few.
func Hosts(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
	return strings.Join(names, ",")
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}

func duration(seconds float64) string {
	if seconds < 1 {
		return "<1s"
	}
	return (time.Duration(seconds) * time.Second).String()
}

// SignalText returns "signal 11 (SIGSEGV, segmentation fault)".
func SignalText(sig unix.Signal) string {
	text := fmt.Sprintf("signal %d", int(sig))
	if name := unix.SignalName(sig); name != "" {
		text += fmt.Sprintf(" (%s, %v)", name, sig)
	}
	return text
}
