package plan

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"dunlin/tools/mpiexec/bind"
	"dunlin/tools/mpiexec/cmdline"
	"dunlin/tools/mpiexec/place"
	"dunlin/tools/mpiexec/proc"
	"dunlin/tools/mpiexec/relay"
)

// CountFlag, and a kind of unit such as a core, are the arguments of an mpiexec that only prints how many its host has.
const CountFlag = "--dunlin-count"

// RunCount is that mpiexec.
func RunCount(kind string) int {
	number, _ := strconv.Atoi(kind) // anything else counts hardware threads
	fmt.Println(bind.Count(bind.Policy(number), bind.Options{}))
	return 0
}

// AllowCounting lets a command's layout depend on what other hosts have. They are counted by a separate job, with a
// rank on each host, which therefore sees the CPUs that the real ranks will.
func AllowCounting(command *cmdline.Command) {
	launch, timeout := command.Launch, command.Timeout
	command.CountUnitsWith(func(list []place.Host, kind bind.Policy, options bind.Options) ([]int, error) {
		options.Policy = bind.None
		return count(list, kind, &cmdline.Command{Bind: options, Launch: launch, Timeout: timeout, Format: relay.Format{Prefix: "%r "}})
	})
}

func count(list []place.Host, kind bind.Policy, command *cmdline.Command) ([]int, error) {
	self, err := proc.Self()
	if err != nil {
		return nil, err
	}
	command.Programs = []cmdline.Program{{Args: []string{self, CountFlag, strconv.Itoa(int(kind))}, Dir: "/"}}
	p := Plan{Command: command, Layout: &place.Layout{Hosts: slices.Clone(list), Size: len(list)}, Pool: place.NewPool(nil, place.Rules{})}
	for i := range list {
		p.Layout.Hosts[i].Ranks = []place.Rank{{Number: i}}
	}
	var stdin, stdout, stderr bytes.Buffer
	if err := gob.NewEncoder(&stdin).Encode(p); err != nil {
		return nil, err
	}
	child := exec.Command(self, Flag)
	child.Stdin, child.Stdout, child.Stderr = &stdin, &stdout, &stderr
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	runErr := child.Run() // not nil even after success, if a running job has reaped the child first

	units := make([]int, len(list))
	for line := range strings.Lines(stdout.String()) {
		var rank, count int
		if _, err := fmt.Sscan(line, &rank, &count); err == nil && rank >= 0 && rank < len(units) {
			units[rank] = count
		}
	}
	if slices.Contains(units, 0) {
		first, _, _ := strings.Cut(strings.TrimPrefix(stderr.String(), "mpiexec: "), "\n")
		return nil, errors.New(cmp.Or(first, fmt.Sprint(runErr)))
	}
	return units, nil
}
