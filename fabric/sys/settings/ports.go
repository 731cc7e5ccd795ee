package settings

import (
	"strconv"
	"strings"
)

// Ports returns the range that TCPPorts gives, or zeros for any port.
func Ports(getenv func(string) string) (low, high int, err error) {
	text := TCPPorts.Read(getenv)
	if text == "" {
		return 0, 0, nil
	}
	first, last, isRange := strings.Cut(strings.Replace(text, ":", "-", 1), "-")
	if !isRange {
		last = first
	}
	from, fromErr := strconv.ParseUint(strings.TrimSpace(first), 10, 16)
	to, toErr := strconv.ParseUint(strings.TrimSpace(last), 10, 16)
	if fromErr != nil || toErr != nil || from == 0 || from > to {
		return 0, 0, TCPPorts.Refuse(getenv, "it must be a range of ports from 1 to 65535, such as 50000-50100")
	}
	return int(from), int(to), nil
}
