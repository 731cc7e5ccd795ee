package pmi

import (
	"fmt"
	"strconv"
)

// Escape makes any string fit in a field, by writing the bytes that launchers treat specially as %XX.
func Escape(s string) string {
	out := make([]byte, 0, len(s))
	for _, b := range []byte(s) {
		if b <= ' ' || b > '~' || b == '%' || b == '=' {
			out = fmt.Appendf(out, "%%%02X", b)
		} else {
			out = append(out, b)
		}
	}
	return string(out)
}

// Unescape undoes Escape. It leaves any other % alone, since launchers store values of their own.
func Unescape(s string) string {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		b := s[i]
		if b == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				b = byte(n)
				i += 2
			}
		}
		out = append(out, b)
	}
	return string(out)
}
