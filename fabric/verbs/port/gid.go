package port

import (
	"fmt"
	"io/fs"
	"net/netip"
	"strconv"

	"dunlin/fabric/sys/settings"
)

// A gidWish is what the setting allows. On RoCE, indexes differ between hosts and containers, and subnets do not.
type gidWish struct {
	first, last int
	subnet      netip.Prefix
	text        string // for a message
}

func readGIDWish(getenv func(string) string) (gidWish, error) {
	wish := gidWish{last: 255} // a path has one byte for it
	text := settings.VerbsGID.Read(getenv)
	if text == "" {
		return wish, nil
	}
	wish.text = fmt.Sprintf(" that matches %s=%s", settings.VerbsGID.Name, text)
	if index, err := strconv.ParseUint(text, 10, 8); err == nil {
		wish.first, wish.last = int(index), int(index)
	} else if wish.subnet, err = netip.ParsePrefix(text); err != nil {
		return wish, settings.VerbsGID.Refuse(getenv, "it must be an index from 0 to 255, or a subnet")
	}
	return wish, nil
}

// The merits of a GID. Only RoCE v2 crosses routers, and a link-local address does not.
const (
	unusable = iota
	version1
	linkLocal
	overIPv6
	best
)

// chooseGID reports whether the port has one that will do.
func (p *Port) chooseGID(devices fs.FS, wish gidWish) bool {
	folder := fmt.Sprintf("%s/ports/%d", p.Device, p.Number)
	for index := wish.first; index <= wish.last && p.merit < best; index++ {
		gid, err := netip.ParseAddr(read(devices, folder, "gids", strconv.Itoa(index)))
		if octets := gid.As16(); err != nil || [8]byte(octets[8:]) == [8]byte{} { // an empty entry may have a prefix
			continue
		}
		found := best
		switch plain := gid.Unmap(); {
		case !p.Ethernet:
		case wish.subnet.IsValid() && !wish.subnet.Contains(plain):
			found = unusable
		case read(devices, folder, "gid_attrs/types", strconv.Itoa(index)) != "RoCE v2":
			found = version1
		case plain.IsLinkLocalUnicast():
			found = linkLocal
		case plain.Is6():
			found = overIPv6
		}
		if found > p.merit {
			p.GID, p.GIDIndex, p.merit = gid, uint8(index), found
		}
	}
	return p.merit > unusable
}
