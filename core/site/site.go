// Package site says where in a program a call was made. Finding a Site is cheap and needs the
// process; describing it reads the program's files, and can be left to another process.
package site

import (
	"fmt"
	"os"
	"strings"
)

// A Site is an instruction in a file. The zero value is unknown.
type Site struct {
	Object string // the path of an executable or library
	Offset uint64 // in that file
}

// A Map is the text of a process's /proc/PID/maps, or of its executable lines.
type Map string

// OwnMap returns this process's, which is empty without /proc.
func OwnMap() Map {
	text, _ := os.ReadFile("/proc/self/maps")
	return Map(text)
}

// Caller finds the call that returns to an address, which may itself be on the next line.
func (m Map) Caller(returnAddress uintptr) Site { return m.At(returnAddress - 1) }

// At finds an instruction.
func (m Map) At(address uintptr) Site {
	for line := range strings.Lines(string(m)) {
		path := strings.IndexByte(line, '/')
		if path < 0 || !strings.Contains(line[:path], "x") {
			continue
		}
		var start, end uintptr
		var offset uint64
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &access, &offset); err == nil && start <= address && address < end {
			return Site{strings.TrimSuffix(line[path:], "\n"), offset + uint64(address-start)}
		}
	}
	return Site{}
}
