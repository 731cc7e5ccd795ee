package tcp

import (
	"cmp"
	"errors"
	"net/netip"
	"path"
	"slices"
	"strings"
	"time"

	"dunlin/fabric/sys/settings"
)

// Config is what the settings say about TCP.
type Config struct {
	addresses  []address // all of this host's
	allowed    []address // those that the job may use, best first
	restricted bool      // a setting has chosen them
	named      bool      // and not just by leaving some out
	low, high  int       // the ports to listen on; 0 for any
	deadAfter  time.Duration
}

// CheckSettings refuses settings that are wrong on any host.
func CheckSettings(getenv func(string) string) error { return new(Config).read(getenv) }

// ReadConfig reads the settings, and finds the addresses that they allow.
func ReadConfig(getenv func(string) string) (c Config, err error) {
	if c.addresses, err = hostAddresses(); err == nil {
		err = c.read(getenv)
	}
	if err == nil && len(c.allowed) == 0 {
		err = settings.TCPInterfaces.Refuse(getenv, "it allows none of this host's addresses, which are %s", list(c.addresses))
	}
	return c, err
}

// KeepToHost allows only loopback.
func (c *Config) KeepToHost() error {
	c.allowed = slices.DeleteFunc(slices.Clone(c.addresses), func(a address) bool { return !a.Addr().IsLoopback() })
	if c.restricted, c.named = true, true; len(c.allowed) == 0 {
		return errors.New("this host's loopback interface is down")
	}
	return nil
}

func (c *Config) read(getenv func(string) string) error {
	seconds, err := settings.DeadHostSeconds.Read(getenv)
	c.deadAfter = time.Duration(seconds) * time.Second
	return cmp.Or(err, c.readPorts(getenv), c.readInterfaces(getenv))
}

// Usable lists the addresses that TCP would use, or says why there are none.
func Usable(getenv func(string) string) (string, error) {
	c, err := ReadConfig(getenv)
	return list(c.allowed), err
}

func (c *Config) readPorts(getenv func(string) string) (err error) {
	c.low, c.high, err = settings.Ports(getenv)
	return err
}

func (c *Config) readInterfaces(getenv func(string) string) error {
	var wanted, unwanted []address
	words := settings.TCPInterfaces.Words(getenv)
	for _, word := range words {
		pattern, leftOut := strings.CutPrefix(word, "^")
		matches, ok := matching(c.addresses, pattern)
		switch {
		case !ok:
			return settings.TCPInterfaces.Refuse(getenv, "%.60q is not a name, a pattern, an address or a subnet", word)
		case leftOut:
			unwanted = append(unwanted, matches...)
		default:
			wanted, c.named = append(wanted, matches...), true
		}
	}
	if c.restricted = len(words) > 0; !c.named {
		wanted = c.addresses
	}
	for _, a := range wanted {
		if !slices.Contains(unwanted, a) && !slices.Contains(c.allowed, a) {
			c.allowed = append(c.allowed, a)
		}
	}
	return nil
}

// matching returns the addresses that one word of the setting covers, if it is well formed.
func matching(addresses []address, pattern string) (matches []address, ok bool) {
	subnet, err := netip.ParsePrefix(pattern)
	if single, singleErr := netip.ParseAddr(pattern); singleErr == nil {
		subnet, err = single.Prefix(single.BitLen())
	}
	if _, patternErr := path.Match(pattern, ""); err != nil && (patternErr != nil || pattern == "" || strings.Contains(pattern, "/")) {
		return nil, false
	}
	for _, a := range addresses {
		if named, _ := path.Match(strings.ToLower(pattern), strings.ToLower(a.device)); named || subnet.Contains(a.Addr()) {
			matches = append(matches, a)
		}
	}
	return matches, true
}
