// Package port finds the port that verbs should use. It reads only sysfs, so a host with no device
// never loads libibverbs.
package port

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"dunlin/fabric/driver"
	"dunlin/fabric/sys/fpmode"
	"dunlin/fabric/sys/settings"
)

// Devices is the kernel's list of RDMA devices.
var Devices = os.DirFS("/sys/class/infiniband")

// A Port is one socket of an adapter.
type Port struct {
	Device   string
	Number   uint8
	Ethernet bool // RoCE, and not InfiniBand
	GID      netip.Addr
	GIDIndex uint8

	state string
	rate  float64
	merit int // of its GID
}

func (p Port) String() string { return fmt.Sprintf("%s:%d", p.Device, p.Number) }

// Describe adds the kind of network, and the address on it.
func (p Port) Describe() string {
	if p.Ethernet {
		return fmt.Sprintf("%v (RoCE, GID %d, %v)", p, p.GIDIndex, p.GID.Unmap())
	}
	fpmode.Default()
	return fmt.Sprintf("%v (InfiniBand, %g Gb/s)", p, p.rate)
}

// Segment is the same for ports that may reach each other: those of one InfiniBand subnet, or
// those with the same version of RoCE and kind of address.
func (p Port) Segment() string {
	if p.Ethernet {
		return fmt.Sprint("RoCE ", p.merit, p.GID.Is4In6())
	}
	return netip.PrefixFrom(p.GID, 64).Masked().String()
}

// Find returns the best active port that the settings allow.
func Find(devices fs.FS, getenv func(string) string) (Port, error) {
	all := list(devices)
	if len(all) == 0 {
		return Port{}, driver.ErrNoDevice
	}
	wish, err := readGIDWish(getenv)
	if err != nil {
		return Port{}, err
	}
	allowed, names := all, settings.VerbsDevice.Words(getenv)
	if len(names) > 0 {
		if allowed = named(all, names); len(allowed) == 0 {
			return Port{}, settings.VerbsDevice.Refuse(getenv, "this host has only %v", all)
		}
	}
	var reasons []string
	var chosen Port
	for _, p := range allowed {
		switch {
		case p.state != "ACTIVE":
			reasons = append(reasons, fmt.Sprintf("%v is %s", p, p.whyIdle()))
		case !p.chooseGID(devices, wish):
			reasons = append(reasons, fmt.Sprintf("%v has no GID%s", p, wish.text))
		case p.merit >= overIPv6 || len(names) > 0:
			return p, nil
		case p.merit > chosen.merit: // a RoCE port that nobody has set up still has a link-local address
			chosen = p
		}
	}
	if chosen.merit == unusable {
		return Port{}, errors.New(strings.Join(reasons, ", "))
	}
	return chosen, nil
}

func (p Port) whyIdle() string {
	if p.state == "INIT" || p.state == "ARMED" {
		return "waiting for a subnet manager"
	}
	return "down"
}

func named(ports []Port, names []string) (found []Port) {
	for _, name := range names {
		for _, p := range ports {
			if name == p.Device || name == p.String() {
				found = append(found, p)
			}
		}
	}
	return found
}

// list returns the ports, best first. It leaves out iWARP, EFA and usNIC, which connect in other ways.
func list(devices fs.FS) (ports []Port) {
	folders, _ := fs.Glob(devices, "*/ports/*") // the pattern is well formed
	for _, folder := range folders {
		device, _, _ := strings.Cut(folder, "/")
		number, err := strconv.ParseUint(path.Base(folder), 10, 8)
		if err != nil || label(read(devices, device, "node_type")) != "CA" {
			continue
		}
		p := Port{
			Device: device, Number: uint8(number),
			Ethernet: read(devices, folder, "link_layer") == "Ethernet", state: label(read(devices, folder, "state")),
		}
		fpmode.Default()
		_, _ = fmt.Sscan(read(devices, folder, "rate"), &p.rate) // one with no rate comes last
		ports = append(ports, p)
	}
	slices.SortStableFunc(ports, func(a, b Port) int {
		switch {
		case a.Ethernet == b.Ethernet:
			fpmode.Default()
			return cmp.Compare(b.rate, a.rate)
		case a.Ethernet:
			return 1
		}
		return -1
	})
	return ports
}

// read returns nothing for a file that cannot be read, as an unused entry of a table cannot.
func read(devices fs.FS, elements ...string) string {
	text, _ := fs.ReadFile(devices, path.Join(elements...))
	return strings.TrimSpace(string(text))
}

// label returns the word of a value such as "4: ACTIVE".
func label(value string) string {
	_, word, _ := strings.Cut(value, ": ")
	return word
}
