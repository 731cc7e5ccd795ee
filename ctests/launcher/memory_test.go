package launcher

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

// In each case, holding half of the output would break the bound.
func TestOutputTakesBoundedMemory(t *testing.T) {
	const boundKiB, mib = 96 << 10, 1 << 20
	flood := mpitest.Program(t, "flood.c")
	for name, c := range map[string]struct {
		script string
		bytes  int
	}{
		"no newlines":         {`"$mpiexec" -n 64 "$1" 3072 120 | wc -c`, 192 * mib},
		"agents, slow reader": {`"$mpiexec" -launcher fork -hosts a,b -n 64 "$1" 3072 120 | { sleep 1; wc -c; }`, 192 * mib},
		"spawned":             {`DUNLIN_TCP_INTERFACES=lo "$mpiexec" -n 1 "$1" 3072 120 64 | wc -c`, 192 * mib},
		"long labels":         {`"$mpiexec" -n 2 -prepend-pattern "$(printf %2047s)" "$1" 48 10 | wc -c`, 192 * mib},
		"stdin":               {`head -c 96M /dev/zero | "$mpiexec" -launcher fork -hosts a,b -stdin all "$1" 0 0 | { sleep 1; wc -c; }`, 192 * mib},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command := shell("set -o pipefail; "+c.script, flood)
			command.Dir, command.Stdin = t.TempDir(), strings.NewReader("")
			requireLines(t, []string{strconv.Itoa(c.bytes)}, mpitest.Run(t, command))
			peaks := mpitest.ReadFile(t, command.Dir+"/peaks")
			most := 0
			for word := range strings.FieldsSeq(peaks) {
				peak, _ := strconv.Atoi(word)
				most = max(most, peak)
			}
			t.Logf("%d MiB", most>>10)
			require.True(t, most > 0 && most < boundKiB, "%d KiB", most)
		})
	}
}
