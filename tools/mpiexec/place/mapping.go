package place

import (
	"fmt"
	"strconv"
	"strings"

	"dunlin/core/boot/pmi"
)

// Mapping returns the layout as PMI gives it to the ranks.
func (l *Layout) Mapping() string {
	hostOf := make([]int, l.Size)
	for index, host := range l.Hosts {
		for _, rank := range host.Ranks {
			hostOf[rank.Number] = index
		}
	}
	return pmi.FormatMapping(hostOf)
}

// String gives each host a line, such as "node7: ranks 0-3,8".
func (l *Layout) String() string {
	var text strings.Builder
	for _, host := range l.Hosts {
		fmt.Fprintf(&text, "%s: ranks %s\n", host.Login(), Ranges(host.Numbers()))
	}
	return text.String()
}

// HostNames returns the name of each host.
func (l *Layout) HostNames() []string {
	names := make([]string, len(l.Hosts))
	for i, host := range l.Hosts {
		names[i] = host.Name
	}
	return names
}

// Numbers returns those of the host's ranks, which rise.
func (h Host) Numbers() []int {
	numbers := make([]int, len(h.Ranks))
	for i, rank := range h.Ranks {
		numbers[i] = rank.Number
	}
	return numbers
}

// Login returns the host as ssh takes it.
func (h Host) Login() string { return strings.TrimPrefix(h.User+"@"+h.Name, "@") }

// Ranges writes rising numbers as "0-3,8".
func Ranges(numbers []int) string {
	var spans []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		span := strconv.Itoa(numbers[0])
		if n > 1 {
			span += "-" + strconv.Itoa(numbers[n-1])
		}
		spans, numbers = append(spans, span), numbers[n:]
	}
	return strings.Join(spans, ",")
}
