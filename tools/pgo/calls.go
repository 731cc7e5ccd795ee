package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A site is a call instruction.
type site struct {
	address uint64
	symbol  string // that holds it
	target  string // "" if the call is indirect

	line   int
	within []function // innermost first; none in code that the compiler made up
}

type call struct {
	*site
	callee string
}

// code has the calls that Dunlin's own functions make.
type code struct {
	starts   map[string]uint64
	sites    map[string][]*site // by symbol
	byReturn map[uint64]*site
}

func isOurs(symbol string) bool { return strings.HasPrefix(symbol, "dunlin/") }

func run(input, name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	command.Stdin, command.Stderr = strings.NewReader(input), os.Stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return string(output), nil
}

// hex is for digits that a pattern has matched.
func hex(digits string) uint64 {
	n, _ := strconv.ParseUint(digits, 16, 64)
	return n
}

var (
	symbolLine      = regexp.MustCompile(`^([0-9a-f]+) <(.*)>:$`)
	instructionLine = regexp.MustCompile(`^ +([0-9a-f]+):\t(call +(?:[0-9a-f]+ <(.*)>$)?)?`)
	frameLine       = regexp.MustCompile(`(?m)^\s*[0-9a-f]+ (.*)\+0x([0-9a-f]+)$`)
)

func disassemble(library string) (*code, error) {
	listing, err := run("", "objdump", "-d", "--no-show-raw-insn", library)
	return readListing(listing), err
}

func readListing(listing string) *code {
	c := &code{map[string]uint64{}, map[string][]*site{}, map[uint64]*site{}}
	var symbol string
	var last *site
	for line := range strings.SplitSeq(listing, "\n") {
		if m := symbolLine.FindStringSubmatch(line); m != nil {
			symbol, c.starts[m[2]], last = m[2], hex(m[1]), nil
		} else if m := instructionLine.FindStringSubmatch(line); m != nil && isOurs(symbol) {
			if last != nil {
				c.byReturn[hex(m[1])], last = last, nil
			}
			if m[2] != "" {
				last = &site{address: hex(m[1]), symbol: symbol, target: m[3]}
				c.sites[symbol] = append(c.sites[symbol], last)
			}
		}
	}
	return c
}

// weigh counts the samples that each call was under way in. stacks is the output of perf script.
func (c *code) weigh(stacks string) map[call]int64 {
	weights := map[call]int64{}
	count := func(s *site, callee string) {
		if isOurs(callee) {
			weights[call{s, callee}]++
		}
	}
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		frames := frameLine.FindAllStringSubmatch(stack, -1)
		for i := 1; i < len(frames); i++ {
			callee, s := frames[i-1][1], c.byReturn[c.starts[frames[i][1]]+hex(frames[i][2])]
			switch {
			case s == nil || s.symbol != frames[i][1]:
			case s.target == "" || s.target == callee:
				count(s, callee)
			default: // a leaf with no frame has hidden its caller
				count(s, s.target)
				for _, inner := range c.sites[s.target] {
					if inner.target == callee {
						count(inner, callee)
					}
				}
			}
		}
	}
	return weights
}

var (
	placeLines  = regexp.MustCompile(`(?m)^(.+)\n.*?dunlin/(\S+\.go):(\d+)`)
	closureName = regexp.MustCompile(`\.func\d+$`)
)

// locate finds the calls in the source.
func locate(library string, calls []call) error {
	var addresses strings.Builder
	for _, c := range calls {
		fmt.Fprintf(&addresses, "%#x\n", c.address)
	}
	output, err := run(addresses.String(), "addr2line", "-a", "-f", "-i", "-e", library)
	if err != nil {
		return err
	}
	sources := map[string][]string{}
	for i, block := range strings.Split("\n"+output, "\n0x")[1:] {
		s := calls[i].site
		s.within = nil
		for _, m := range placeLines.FindAllStringSubmatch(block, -1) {
			if sources[m[2]] == nil {
				text, err := os.ReadFile(m[2])
				if err != nil {
					return err
				}
				sources[m[2]] = strings.Split(string(text), "\n")
			}
			line, _ := strconv.Atoi(m[3])
			if len(s.within) == 0 {
				s.line = line
			}
			s.within = append(s.within, function{m[1], firstLine(sources[m[2]], line, closureName.MatchString(m[1]))})
		}
	}
	return nil
}

// firstLine returns where the function around a line starts.
func firstLine(source []string, line int, isClosure bool) int {
	for i, text := range slices.Backward(source[:min(line, len(source))]) {
		if strings.HasPrefix(text, "func ") || isClosure && strings.Contains(text, "func(") {
			return i + 1
		}
	}
	return 1
}
