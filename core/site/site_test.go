package site

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The program prints a return address and its map.
const program = `#include <fstream>
#include <iostream>
__attribute__((noinline)) void note() {
    std::cout << (unsigned long)__builtin_return_address(0) << "\n" << std::ifstream("/proc/self/maps").rdbuf();
}
namespace solver { __attribute__((noinline)) int step(int n) {
    note();
    return n + 1;
} }
int main(int n, char **) { return solver::step(n) - 2; }
`

func TestDescribe(t *testing.T) {
	for flags, want := range map[string]string{
		"-g -O2":                `^a b\.cc:7 \(solver::step\)$`,
		"-gdwarf-4 -gz -no-pie": `^a b\.cc:7 \(solver::step\)$`,
		"-O1":                   `^solver::step\+0x\w+ \(a b\)$`,
		"-s":                    `^a b\+0x\w+$`,
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "a b")
			require.NoError(t, os.WriteFile(path+".cc", []byte(program), 0o600))
			require.NoError(t, exec.Command("g++", append(strings.Fields(flags), path+".cc", "-o", path)...).Run())
			output, err := exec.Command(path).Output()
			require.NoError(t, err)
			first, maps, _ := strings.Cut(string(output), "\n")
			address, err := strconv.ParseUint(first, 10, 64)
			require.NoError(t, err)
			where := Map(maps).Caller(uintptr(address))
			require.Regexp(t, want, new(Describer).Describe(where))

			require.NoError(t, os.Truncate(path, 200))
			require.Regexp(t, `^a b\+0x\w+$`, new(Describer).Describe(where))
			require.Equal(t, "an unknown place", new(Describer).Describe(Map(maps).At(8)))
		})
	}
}

func FuzzMap(f *testing.F) {
	f.Add("1000-2000 r-xp 00003000 08:01 7 /bin/a b\n", uint32(0x1800))
	f.Fuzz(func(t *testing.T, text string, address uint32) {
		require.Contains(t, text, Map(text).At(uintptr(address)).Object)
	})
}
