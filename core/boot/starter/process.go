package starter

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A process is what /proc says about one. What is hidden from this user reads as empty.
type process struct {
	proc         string // where /proc is
	id, parentID int
	name         string
}

// self goes by /proc's numbers, which differ from getpid's in some containers.
func self() process { return readProcess("/proc", "self") }

func readProcess(proc, folder string) process {
	p := process{proc: proc}
	p.id, _ = strconv.Atoi(folder)
	status, _ := os.ReadFile(filepath.Join(proc, folder, "status"))
	for line := range strings.Lines(string(status)) {
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ":\t"); field {
		case "Name":
			p.name = value
		case "Tgid":
			p.id, _ = strconv.Atoi(value)
		case "PPid":
			p.parentID, _ = strconv.Atoi(value)
		}
	}
	return p
}

func (p process) parent() process { return readProcess(p.proc, strconv.Itoa(p.parentID)) }

func (p process) read(file string) string {
	if p.id == 0 {
		return ""
	}
	text, _ := os.ReadFile(filepath.Join(p.proc, strconv.Itoa(p.id), file))
	return string(text)
}

// environment returns the variables that the process started with, or nil if they are hidden.
func (p process) environment() map[string]string {
	text := p.read("environ")
	if text == "" {
		return nil
	}
	variables := map[string]string{}
	for setting := range strings.SplitSeq(text, "\x00") {
		name, value, _ := strings.Cut(setting, "=")
		variables[name] = value
	}
	return variables
}

// mapped returns the path of a file in the process's memory whose name starts with prefix, or "".
func (p process) mapped(prefix string) string {
	for line := range strings.Lines(p.read("maps")) {
		if start := strings.IndexByte(line, '/'); start >= 0 && strings.HasPrefix(filepath.Base(line), prefix) {
			return strings.TrimSuffix(line[start:], "\n")
		}
	}
	return ""
}
