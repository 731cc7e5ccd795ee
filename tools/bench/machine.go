package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/sys/cpu"

	"dunlin/tools/mpitest"
)

const machinePart = "machine"

// describeMachine publishes the hardware, the system, and the version that each MPI reports.
func describeMachine(ctx context.Context, o options, dir string, mpis []mpitest.MPI) error {
	var versions []string
	for _, m := range mpis {
		k, err := buildKernels(ctx, m, dir)
		if err != nil {
			return err
		}
		result, err := m.Job(1, k.program).Run(ctx)
		if err != nil {
			return err
		}
		version := regexp.MustCompile(`\d+(\.\d+)+`).FindString(result.Stdout)
		if result.Status != 0 || version == "" {
			return fmt.Errorf("%s did not report its version: %v", m.Name, result)
		}
		versions = append(versions, strings.TrimRight(m.Name, " .0123456789")+" "+version)
	}
	return o.publish(machinePart, fmt.Sprintf("- **Machine:** %s.\n- **System:** %s, Linux %s, Go %s.\n- **Libraries:** %s.\n",
		hardware(), fact("/etc/os-release", `PRETTY_NAME="(.*)"`), fact("/proc/sys/kernel/osrelease", `(\d+\.\d+)`),
		strings.TrimPrefix(runtime.Version(), "go"), strings.Join(versions, ", ")))
}

func processors() string {
	return fmt.Sprintf("%d CPUs of %s", runtime.NumCPU(), cpuFact("model name"))
}

func hardware() string {
	text := fmt.Sprintf("%s (family %s, model %s)", processors(), cpuFact("cpu family"), cpuFact("model"))
	if cpu.X86.HasAVX512 {
		text += ", with AVX-512"
	}
	if strings.Contains(cpuFact("flags"), " hypervisor") {
		text += ", in a virtual machine"
	}
	return text
}

func cpuFact(name string) string { return fact("/proc/cpuinfo", `(?m)^`+name+`\s*: (.*)`) }

// fact returns the pattern's first group in a file.
func fact(path, pattern string) string {
	text, _ := os.ReadFile(path)
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return "unknown"
}
