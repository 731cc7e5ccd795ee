package hosts

import (
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
)

// Self returns this host's name. It never resolves the name, which in a container often cannot be done.
func Self() string {
	if name, err := os.Hostname(); err == nil && name != "" {
		return name
	}
	return "localhost"
}

// IsSelf reports whether a name or an address is this host's, without asking a name server.
func IsSelf(name string) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback() || slices.Contains(ownAddresses(), address.WithZone("").Unmap())
	}
	return Same(name, "localhost") || Same(name, ownName())
}

// Same reports whether two names differ at most in letter case, or in that one lacks the domain.
func Same(a, b string) bool {
	short := func(name string) string { first, _, _ := strings.Cut(name, "."); return first }
	return strings.EqualFold(a, b) || strings.EqualFold(short(a), b) || strings.EqualFold(a, short(b))
}

var ownName = sync.OnceValue(Self)

var ownAddresses = sync.OnceValue(func() (own []netip.Addr) {
	addresses, _ := net.InterfaceAddrs() // failing that, this host is reached like any other
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix.Addr())
		}
	}
	return own
})
