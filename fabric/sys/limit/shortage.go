package limit

// This file describes what a process has run short of. tools/overlay also compiles it into the Go runtime,
// which needs it when it can no longer allocate. So it imports nothing, and allocates nothing.

// A shortage is a line that is being written, with room to read the kernel's files.
type shortage struct {
	line   [1024]byte
	length int
	limits int // named so far

	path, file [4096]byte
}

// The numbers of getrlimit(2).
const rlimitData, rlimitProcesses, rlimitFiles, rlimitLocked, rlimitSpace = 2, 6, 7, 8, 9

const noRlimit = ^uint64(0)

func (s *shortage) add(text string) { s.length += copy(s.line[s.length:], text) }

func (s *shortage) addNumber(n uint64) {
	if n >= 10 {
		s.addNumber(n / 10)
	}
	s.add("0123456789"[n%10:][:1])
}

func (s *shortage) addLimit(name string, value uint64, unit string) {
	if s.limits++; s.limits == 1 {
		s.add(": raise ")
	} else {
		s.add(", or ")
	}
	s.add(name)
	s.add(", which is ")
	s.addNumber(value)
	s.add(unit)
}

func (s *shortage) addCount(name string, resource uintptr) {
	if value := softRlimit(resource); value != noRlimit {
		s.addLimit(name, value, "")
	}
}

func (s *shortage) addSize(name string, resource uintptr) {
	if value := softRlimit(resource); value != noRlimit {
		s.addLimit(name, value>>10, " KiB")
	}
}

func (s *shortage) ofDescriptors() { s.addCount("ulimit -n", rlimitFiles) }

func (s *shortage) ofMemory() {
	if locksTooMuch() {
		s.addSize("ulimit -l", rlimitLocked)
		return
	}
	const slack = 8 // one call may need several, and some have been unmapped since
	if most, ok := s.number(copy(s.path[:], "/proc/sys/vm/max_map_count")); ok && s.mappings()+slack >= most {
		s.addLimit("vm.max_map_count", most, "")
		return
	}
	s.addSize("ulimit -v", rlimitSpace)
	s.addSize("ulimit -d", rlimitData)
}

// ofProcesses is also for threads.
func (s *shortage) ofProcesses() {
	if most := s.cgroupPids(); most != noRlimit {
		s.addLimit("the cgroup's pids.max", most, "")
	}
	s.addCount("ulimit -u", rlimitProcesses)
}

// cgroupPids returns the lowest pids.max of the process's cgroup and those above it.
func (s *shortage) cgroupPids() uint64 {
	const version1, version2 = ":pids:", "0::"
	groups := s.read(copy(s.path[:], "/proc/self/cgroup"))
	root, group := "/sys/fs/cgroup/pids", restOfLine(groups, version1)
	if group == nil {
		root, group = "/sys/fs/cgroup", restOfLine(groups, version2)
	}
	end, lowest := copy(s.path[:], root), noRlimit
	end += copy(s.path[end:len(s.path)/2], group)
	for s.path[end] = '/'; end >= len(root); end-- {
		if s.path[end] != '/' {
			continue
		}
		if most, ok := s.number(end + copy(s.path[end:], "/pids.max")); ok {
			lowest = min(lowest, most)
		}
	}
	return lowest
}

// restOfLine returns what follows the last place where text has key, or nil.
func restOfLine(text []byte, key string) (rest []byte) {
	for i := 0; i+len(key) < len(text); i++ {
		if string(text[i:i+len(key)]) == key {
			rest = text[i+len(key):]
		}
	}
	for i, c := range rest {
		if c == '\n' {
			return rest[:i]
		}
	}
	return rest
}

// read returns the start of the file whose name is the first n bytes of path.
func (s *shortage) read(n int) []byte {
	s.path[n] = 0
	fd := openToRead(&s.path[0])
	n = readFile(fd, s.file[:])
	closeFile(fd)
	return s.file[:n]
}

func (s *shortage) number(n int) (value uint64, ok bool) {
	for _, c := range s.read(n) {
		if c < '0' || c > '9' {
			break
		}
		value, ok = 10*value+uint64(c-'0'), true
	}
	return value, ok
}

func (s *shortage) mappings() (count uint64) {
	copy(s.path[:], "/proc/self/maps\x00")
	fd := openToRead(&s.path[0])
	for n := 1; n > 0; {
		n = readFile(fd, s.file[:])
		for _, c := range s.file[:n] {
			if c == '\n' {
				count++
			}
		}
	}
	closeFile(fd)
	return count
}
