package hosts

import (
	"net"
	"net/netip"
	"os"
	"os/user"
	"sync"
)

// Self returns this host's name. It never resolves the name, which in a container often cannot be done.
func Self() string {
	if name, err := os.Hostname(); err == nil && name != "" {
		return name
	}
	return "localhost"
}

// IsCaller reports whether a host's user is the one that runs this process.
func IsCaller(name string) bool {
	if name == "" {
		return true
	}
	caller, err := user.Current()
	return err == nil && caller.Username == name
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
