package diagnosis

import (
	"k8s.io/utils/cpuset"

	"fmt"
	"os"
	"strings"

	"dunlin/core/version"
	"dunlin/fabric/sys/procfs"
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
	p.inst.Say(fmt.Sprintf("host=%s pid=%d cpus=%s fabrics=%s ranks=%d version=%s library=%s",
		host, os.Getpid(), cpuset.New(procfs.AllowedCPUs()...), strings.Join(fabrics, ","), p.inst.Connection.Job.Size(), version.Dunlin, p.inst.Host.Library()))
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
