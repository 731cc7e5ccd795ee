package comms

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/procfs"
)

// resources has the kinds of hardware, by the names that other MPIs use. Each has a file under a
// processor's folder in sysfs that lists the processors of its instance.
var resources = []struct{ name, file string }{
	{"hwloc://Package", "topology/core_siblings_list"},
	{"hwloc://NUMANode", "node*/cpulist"},
	{"hwloc://L3Cache", "cache/index3/shared_cpu_list"},
	{"hwloc://L2Cache", "cache/index2/shared_cpu_list"},
	{"hwloc://L1Cache", "cache/index0/shared_cpu_list"},
	{"hwloc://Core", "topology/thread_siblings_list"},
	{"hwloc://PU", ""},
}

// instanceOf returns the first processor of the one instance that this thread is confined to, or
// MPI_UNDEFINED. known is false if the host does not describe the resource.
func instanceOf(file string) (first int, known bool) {
	for _, cpu := range procfs.AllowedCPUs() {
		own := cpu
		if file != "" {
			paths, _ := filepath.Glob(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/%s", cpu, file))
			if len(paths) == 0 {
				return std.UNDEFINED, false
			}
			list, _ := os.ReadFile(paths[0])
			if _, err := fmt.Sscanf(string(list), "%d", &own); err != nil {
				return std.UNDEFINED, false
			}
		}
		if known && own != first {
			return std.UNDEFINED, true
		}
		first, known = own, true
	}
	return first, known
}

// GetHwResourceInfo implements MPI_Get_hw_resource_info.
func (p *Part) GetHwResourceInfo() (*object.Info, error) {
	pairs := []string{"hwloc://Machine", "true"}
	for _, resource := range resources {
		if first, known := instanceOf(resource.file); known {
			pairs = append(pairs, resource.name, strconv.FormatBool(first != std.UNDEFINED))
		}
	}
	return p.objects.InfoOf(pairs...), nil
}

// splitByResource splits by host, and then by any resource within it. As in other MPIs, its name may lack "hwloc://".
func (p *Part) splitByResource(c *object.Comm, name string, key int) (*object.Comm, error) {
	named := func(full string) bool {
		return strings.EqualFold(name, full) || strings.EqualFold("hwloc://"+name, full)
	}
	if name == "mpi_shared_memory" || named("hwloc://Machine") {
		return p.CommSplit(c, p.inst.MemoryDomain(c.Comm), key)
	}
	for _, resource := range resources {
		if !named(resource.name) {
			continue
		}
		host, err := p.CommSplit(c, p.inst.MemoryDomain(c.Comm), key)
		if host == nil {
			return nil, err
		}
		instance, known := instanceOf(resource.file)
		if !known {
			instance = std.UNDEFINED
		}
		made, err := p.CommSplit(host, instance, key)
		return made, errs.First(err, p.objects.FreeComm(host))
	}
	return p.CommSplit(c, std.UNDEFINED, key)
}

// splitBySet splits by the lowest rank of the process set that the name stands for here.
func (p *Part) splitBySet(c *object.Comm, name string, key int) (*object.Comm, error) {
	color := std.UNDEFINED
	if members, err := p.inst.ProcessSet(name); err == nil {
		color = p.inst.UniqueRank(c.Comm, int(members.Process(0)))
	}
	return p.CommSplit(c, color, key)
}
