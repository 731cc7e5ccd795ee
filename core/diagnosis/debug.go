package diagnosis

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"dunlin/core/version"

	"golang.org/x/sys/unix"
)

// This file prints what DUNLIN_DEBUG asks for.

// DebugStart prints where this rank runs, and over which fabrics.
func (p *Part) DebugStart() {
	if p.debugLevel < 1 {
		return
	}
	var fabrics []string
	for _, f := range p.inst.Connection.Fabrics {
		fabrics = append(fabrics, f.Name())
	}
	host, _ := os.Hostname()
	var cpus unix.CPUSet
	_ = unix.SchedGetaffinity(0, &cpus) // the list is then empty
	p.inst.Say(fmt.Sprintf("host=%s pid=%d cpus=%s fabrics=%s ranks=%d version=%s library=%s",
		host, os.Getpid(), cpuList(&cpus), strings.Join(fabrics, ","), p.inst.Connection.Job.Size(), version.Dunlin, p.inst.Host.Library()))
}

func (p *Part) debugTraffic() {
	if p.debugLevel < 2 {
		return
	}
	for _, f := range p.inst.Connection.Fabrics {
		bytes, peers := f.Traffic()
		p.inst.Say(fmt.Sprintf("sent over %s: bytes=%d peers=%d", f.Name(), bytes, peers))
	}
}

// cpuList writes a set as taskset does: 0-3,8.
func cpuList(cpus *unix.CPUSet) string {
	var runs []string
	for cpu := 0; cpu < 8*int(unsafe.Sizeof(*cpus)); cpu++ {
		if !cpus.IsSet(cpu) {
			continue
		}
		run := strconv.Itoa(cpu)
		if cpus.IsSet(cpu + 1) {
			for cpus.IsSet(cpu + 1) {
				cpu++
			}
			run += "-" + strconv.Itoa(cpu)
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, ",")
}
