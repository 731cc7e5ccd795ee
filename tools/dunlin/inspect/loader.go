package inspect

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"

	"dunlin/fabric/sys/limit"
	"dunlin/tools/mpiexec/proc"
)

// native is this machine's architecture. The loader is the system's and not the one that a
// binary names, which could be any program.
var native = map[string]struct {
	machine        elf.Machine
	loader         string
	copy, jumpSlot uint32
}{
	"amd64": {elf.EM_X86_64, "/lib64/ld-linux-x86-64.so.2", uint32(elf.R_X86_64_COPY), uint32(elf.R_X86_64_JMP_SLOT)},
	"arm64": {elf.EM_AARCH64, "/lib/ld-linux-aarch64.so.1", uint32(elf.R_AARCH64_COPY), uint32(elf.R_AARCH64_JUMP_SLOT)},
}[runtime.GOARCH]

// loaderTimeout ends a search that is stuck, as on a dead file server.
const loaderTimeout = time.Minute

// A listing is what the loader prints about a binary's shared libraries.
type listing struct {
	paths    []string
	notFound []string
	errors   []string // that would stop the binary from loading
}

// listLibraries asks the loader. It maps the libraries but neither relocates nor initialises them,
// so none of their code runs. It sees no variable that would change that.
func listLibraries(path string, env ...string) (listing, error) {
	ctx, cancel := limit.WithTimeout(context.Background(), loaderTimeout)
	defer cancel()
	loader := exec.CommandContext(ctx, native.loader, path)
	loader.Env = append(env, "LD_TRACE_LOADED_OBJECTS=1", "LD_LIBRARY_PATH="+os.Getenv("LD_LIBRARY_PATH"))
	output, err := loader.CombinedOutput()
	list := parseListing(string(output))
	if ctx.Err() != nil {
		err = fmt.Errorf("no answer in %v", loaderTimeout)
	}
	if proc.Shortage(err) != "" {
		return listing{}, fmt.Errorf("cannot run %s: %s", native.loader, proc.Explain(err))
	}
	if err != nil && len(list.errors) == 0 {
		return listing{}, fmt.Errorf("%s cannot list the libraries of %s, so one of them may be truncated or damaged: %w", native.loader, path, err)
	}
	return list, nil
}

var (
	foundLine    = regexp.MustCompile(`^\t(?:.*? => )?(.*) \(0x[0-9a-f]+\)$`)
	notFoundLine = regexp.MustCompile(`^\t(.*) => not found$`)
	harmlessLine = regexp.MustCompile(`^\t|^$|no version information available|weak version .* not found`)
	vdso         = regexp.MustCompile(`^linux-(vdso|gate)\.so`)
)

func parseListing(output string) (list listing) {
	for line := range strings.SplitSeq(output, "\n") {
		if match := notFoundLine.FindStringSubmatch(line); match != nil {
			list.notFound = append(list.notFound, match[1])
		} else if match := foundLine.FindStringSubmatch(line); match != nil && !vdso.MatchString(match[1]) {
			list.paths = append(list.paths, match[1])
		} else if !harmlessLine.MatchString(line) {
			list.errors = append(list.errors, line)
		}
	}
	return list
}
