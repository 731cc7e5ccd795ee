package bind

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"dunlin/fabric/sys/procfs"

	"golang.org/x/sys/unix"
)

// descendants returns those in this process's session, which leaves out ssh and spawned jobs.
func descendants() []int {
	session, _ := unix.Getsid(0)
	children := map[int][]int{}
	for p := range procfs.All {
		if its, err := unix.Getsid(p.ID); err == nil && its == session {
			parent := readStat(p.Path("stat")).parent
			children[parent] = append(children[parent], p.ID)
		}
	}
	found := []int{os.Getpid()}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i])
	}
	return found[1:]
}

func threadsOf(pid int) (numbers []int) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // the process may have ended
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

type stat struct {
	running       bool
	parent, ticks int
}

// readStat returns zeros for a task that has ended. proc_pid_stat(5) has the fields.
func readStat(path string) stat {
	text, _ := os.ReadFile(path)
	fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	if len(fields) < 13 {
		return stat{}
	}
	number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
	return stat{running: fields[0] == "R", parent: number(1), ticks: number(11) + number(12)}
}
